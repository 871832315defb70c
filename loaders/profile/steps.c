#include "loaders/profile/steps.h"

#include "loaders/base/number.h"

#include <stdlib.h>

typedef struct td_step_span {
    int64_t start, end, step;
} span;

int td_steps_add(td_steps *steps, const td_event *event) {
    bool is_hosts = td_text_starts_with(event->name, "ProfilerStep");
    if (event->start == TD_NO_INT || (steps->are_hosts && !is_hosts)) return SQLITE_OK;
    if (is_hosts && !steps->are_hosts) steps->count = 0;
    steps->are_hosts = is_hosts;

    if (!TD_RESERVE(steps->spans, steps->capacity, steps->count + 1)) return SQLITE_NOMEM;
    int64_t end = event->dur == TD_NO_INT ? INT64_MAX : event->start + event->dur;
    steps->spans[steps->count++] = (span){event->start, end, event->step};
    return SQLITE_OK;
}

static int compare_outer_first(const void *a, const void *b) {
    const span *left = a;
    const span *right = b;
    int by_start = td_compare_ints(left->start, right->start);
    return by_start != 0 ? by_start : td_compare_ints(right->end, left->end);
}

/* The iterations of a model lie within those of the training, which are the steps. */
static void drop_nested(td_steps *steps) {
    size_t kept = 1;
    for (size_t i = 1; i < steps->count; i++) {
        int64_t outer_end = steps->spans[kept - 1].end;
        if (outer_end == INT64_MAX || steps->spans[i].end > outer_end)
            steps->spans[kept++] = steps->spans[i];
    }
    steps->count = kept;
}

void td_steps_sort(td_steps *steps) {
    if (steps->count == 0) return;
    qsort(steps->spans, steps->count, sizeof *steps->spans, compare_outer_first);
    if (!steps->are_hosts) drop_nested(steps);
}

int64_t td_steps_at(const td_steps *steps, int64_t time) {
    size_t begun = 0;
    for (size_t not_begun = steps->count; begun < not_begun;) {
        size_t middle = begun + (not_begun - begun) / 2;
        if (steps->spans[middle].start <= time)
            begun = middle + 1;
        else
            not_begun = middle;
    }
    const span *latest = begun > 0 ? &steps->spans[begun - 1] : NULL;
    return latest && time <= latest->end ? latest->step : TD_NO_STEP;
}

void td_steps_free(td_steps *steps) {
    free(steps->spans);
}
