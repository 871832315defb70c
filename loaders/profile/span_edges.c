#include "loaders/profile/span_edges.h"

#include "loaders/base/number.h"

#include <stdlib.h>

typedef struct open_spans {
    td_span_edge *items;
    size_t count, capacity;
} open_spans;

static int compare_edges(const void *a, const void *b) {
    const td_span_edge *left = a;
    const td_span_edge *right = b;
    if (left->stack != right->stack) return td_compare_ints(left->stack, right->stack);
    if (left->time != right->time) return td_compare_ints(left->time, right->time);
    return td_compare_ints(left->offset, right->offset);
}

td_sorter td_span_edges_make(size_t budget, td_error *err) {
    return td_sorter_make(sizeof(td_span_edge), compare_edges, budget, err);
}

static int leave_unfinished(open_spans *open, td_profile *profile) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < open->count; i++)
        rc = td_task_warn(profile->task, TD_WARN_UNFINISHED, open->items[i].offset,
                          "an event is unfinished, and enters no total");
    open->count = 0;
    return rc;
}

static int apply_edge(open_spans *open, const td_span_edge *edge, td_profile *profile) {
    if (edge->index != TD_NO_INT) {
        if (!TD_RESERVE(open->items, open->capacity, open->count + 1)) return SQLITE_NOMEM;
        open->items[open->count++] = *edge;
        return SQLITE_OK;
    }
    if (open->count > 0)
        return td_profile_end_span(profile, open->items[--open->count].index, edge->time);
    return td_task_warn(profile->task, TD_WARN_NO_TIME, edge->offset,
                        "an event ends that never began");
}

int td_span_edges_pair(td_sorter *edges, td_profile *profile) {
    open_spans open = {0};
    td_span_edge edge;
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && (rc = td_sorter_next(edges, &edge)) == SQLITE_ROW) {
        bool is_other_stack = open.count > 0 && open.items[0].stack != edge.stack;
        rc = is_other_stack ? leave_unfinished(&open, profile) : SQLITE_OK;
        if (rc == SQLITE_OK) rc = apply_edge(&open, &edge, profile);
    }
    if (rc == SQLITE_DONE) rc = leave_unfinished(&open, profile);
    free(open.items);
    return rc;
}
