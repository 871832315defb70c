#include "loaders/profile/enclosure.h"

#include "loaders/base/db.h"
#include "loaders/base/number.h"

#include <stdlib.h>

/* At the same start, outer spans come first and points last. */
static int compare_intervals(const void *a, const void *b) {
    const td_interval *left = a;
    const td_interval *right = b;
    if (left->lane != right->lane) return td_compare_ints(left->lane, right->lane);
    if (left->start != right->start) return td_compare_ints(left->start, right->start);
    if (left->is_point != right->is_point) return left->is_point ? 1 : -1;
    if (left->end != right->end) return td_compare_ints(right->end, left->end);
    return td_compare_ints(left->id, right->id);
}

td_sorter td_enclosure_make(size_t budget, td_error *err) {
    return td_sorter_make(sizeof(td_interval), compare_intervals, budget, err);
}

/* Whether `open` can no longer be the innermost span around anything, once `next` has come.
 * A span does not enclose its own end, unless that is its start. */
static bool can_be_closed(const td_interval *open, const td_interval *next) {
    if (open->lane != next->lane) return true;
    if (!next->is_point)
        return open->end < next->end || open->end <= next->start ||
               (open->end == next->end && open->name == 0);
    return open->end <= next->start && open->start != next->start;
}

static const td_interval *innermost(const td_interval *open, size_t depth,
                                    const td_interval *point) {
    for (size_t level = depth; level-- > 0;) {
        const td_interval *span = &open[level];
        if (span->end >= point->end || (span->start < point->start && span->end > point->start))
            return span;
    }
    return depth > 0 ? &open[depth - 1] : NULL;
}

static const td_interval *namesake_around(const td_interval *open, size_t depth,
                                          const td_interval *span) {
    enum { MOST_LEVELS = 256 }; /* keeps the time linear, however deep a trace nests */
    for (size_t up = 1; span->name != 0 && up <= depth && up <= MOST_LEVELS; up++)
        if (open[depth - up].name == span->name) return &open[depth - up];
    return NULL;
}

int td_enclosure_sweep(td_sorter *intervals, td_enclosure_visitor *visit, void *context) {
    td_interval *open = NULL;
    size_t depth = 0;
    size_t capacity = 0;
    td_interval next;
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && (rc = td_sorter_next(intervals, &next)) == SQLITE_ROW) {
        while (depth > 0 && can_be_closed(&open[depth - 1], &next))
            depth--;
        if (next.is_point) {
            rc = visit(context, &next, innermost(open, depth, &next));
            continue;
        }
        const td_interval *namesake = namesake_around(open, depth, &next);
        rc = namesake ? visit(context, &next, namesake) : SQLITE_OK;
        if (rc == SQLITE_OK && !TD_RESERVE(open, capacity, depth + 1)) rc = SQLITE_NOMEM;
        if (rc == SQLITE_OK) open[depth++] = next;
    }
    free(open);
    return td_done(rc);
}
