#include "loaders/profile/span_edges.h"

#include "loaders/base/number.h"

#include <stdlib.h>

typedef struct open_spans {
    td_half *items;
    size_t count, capacity;
} open_spans;

static int compare_halves(const void *a, const void *b) {
    const td_half *left = a;
    const td_half *right = b;
    if (left->stack != right->stack) return td_compare_ints(left->stack, right->stack);
    if (left->time != right->time) return td_compare_ints(left->time, right->time);
    return td_compare_ints(left->offset, right->offset);
}

td_sorter td_halves_make(size_t budget, td_error *err) {
    return td_sorter_make(sizeof(td_half), compare_halves, budget, err);
}

static int leave_unfinished(open_spans *open, td_profile *profile) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < open->count; i++)
        rc = td_task_warn(profile->task, TD_WARN_UNFINISHED, open->items[i].offset,
                          "an event is unfinished, and enters no total");
    open->count = 0;
    return rc;
}

static int take(open_spans *open, const td_half *half, td_profile *profile) {
    if (half->index != TD_NO_INT) {
        if (!TD_RESERVE(open->items, open->capacity, open->count + 1)) return SQLITE_NOMEM;
        open->items[open->count++] = *half;
        return SQLITE_OK;
    }
    if (open->count > 0)
        return td_profile_end_span(profile, open->items[--open->count].index, half->time);
    return td_task_warn(profile->task, TD_WARN_NO_TIME, half->offset,
                        "an event ends that never began");
}

int td_halves_pair(td_sorter *halves, td_profile *profile) {
    open_spans open = {0};
    td_half half;
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && (rc = td_sorter_next(halves, &half)) == SQLITE_ROW) {
        bool is_other_stack = open.count > 0 && open.items[0].stack != half.stack;
        rc = is_other_stack ? leave_unfinished(&open, profile) : SQLITE_OK;
        if (rc == SQLITE_OK) rc = take(&open, &half, profile);
    }
    if (rc == SQLITE_DONE) rc = leave_unfinished(&open, profile);
    free(open.items);
    return rc;
}
