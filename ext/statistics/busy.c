/* trend_busy: the length of a union of intervals.
 *
 * An aggregate collects its intervals, then sorts and sweeps them once. A window function changes
 * them between results, and at the first such change they move into a tree. */
#include "ext/statistics/interval_union.h"
#include "ext/statistics/statistic.h"

#include <stdlib.h>

typedef struct busy {
    enum { COLLECTING, SWEPT, IN_TREE } phase;
    size_t rows; /* those that cover nothing included */
    td_interval *intervals;
    size_t count, capacity;
    td_wide swept_length;
    td_interval_union tree;
} busy;

/* Says whether the row (start, duration) covers anything. The sum of two INTEGERs is exact. */
static bool read_interval(const td_wide *row, td_interval *interval) {
    *interval = (td_interval){row[0], td_add(row[0], row[1])};
    return td_less(interval->start, interval->end);
}

static bool use_tree(busy *state) {
    if (state->phase == IN_TREE) return true;
    for (size_t i = 0; i < state->count; i++)
        if (!td_interval_union_add(&state->tree, state->intervals[i])) return false;
    free(state->intervals);
    state->intervals = NULL;
    state->phase = IN_TREE;
    return true;
}

static bool add_row(td_frame *frame, const td_wide *row) {
    busy *state = td_frame_state(frame);
    state->rows++;
    td_interval interval;
    if (!read_interval(row, &interval)) return true;
    if (state->phase != COLLECTING)
        return use_tree(state) && td_interval_union_add(&state->tree, interval);
    if (!TD_RESERVE(state->intervals, state->capacity, state->count + 1)) return false;
    state->intervals[state->count++] = interval;
    return true;
}

static bool remove_row(td_frame *frame, const td_wide *row) {
    busy *state = td_frame_state(frame);
    state->rows--;
    td_interval interval;
    if (!read_interval(row, &interval)) return true;
    return use_tree(state) && td_interval_union_remove(&state->tree, interval);
}

static void release(td_frame *frame) {
    busy *state = td_frame_state(frame);
    free(state->intervals);
    td_interval_union_free(&state->tree);
}

static int compare_starts(const void *left, const void *right) {
    const td_interval *a = left;
    const td_interval *b = right;
    return td_less(b->start, a->start) - td_less(a->start, b->start);
}

static bool is_sorted(const td_interval *intervals, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (td_less(intervals[i].start, intervals[i - 1].start)) return false;
    return true;
}

static td_wide sweep(td_interval *intervals, size_t count) {
    td_wide length = td_widen(0);
    if (count == 0) return length;
    if (!is_sorted(intervals, count)) qsort(intervals, count, sizeof *intervals, compare_starts);
    td_wide reached = intervals[0].start;
    for (const td_interval *next = intervals; next < intervals + count; next++) {
        if (!td_less(reached, next->end)) continue;
        length = td_add(length, td_sub(next->end, td_greatest(reached, next->start)));
        reached = next->end;
    }
    return length;
}

static td_wide covered(busy *state) {
    if (state->phase == COLLECTING) {
        state->swept_length = sweep(state->intervals, state->count);
        state->phase = SWEPT;
    }
    return state->phase == SWEPT ? state->swept_length : td_interval_union_covered(&state->tree);
}

static void answer_busy(sqlite3_context *context, td_frame *frame) {
    busy *state = td_frame_state(frame);
    if (state->rows == 0 || frame->infinities > 0) return;
    td_wide length = covered(state);
    if (frame->reals > 0) {
        sqlite3_result_double(context, td_narrow(length));
    } else if (!td_less(td_widen_integer(INT64_MAX), length)) {
        sqlite3_result_int64(context, td_narrow_integer(length));
    } else {
        td_error err;
        int rc = td_fail(&err, SQLITE_ERROR, "integer overflow; cast an argument to REAL");
        td_result_error(context, frame->statistic->name, rc, &err);
    }
}

static const td_frame_store store = {
    .state_size = sizeof(busy),
    .add = add_row,
    .remove = remove_row,
    .release = release,
};

const td_aggregate td_busy_statistics[] = {
    {"trend_busy", 2, NULL, &store, answer_busy},
    {0},
};
