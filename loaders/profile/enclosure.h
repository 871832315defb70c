/* Finds for each point in time the innermost span around it on the same lane, such as the operator
 * around a launch. Spans and points may come in any order, and need not fit in memory. */
#ifndef TD_ENCLOSURE_H
#define TD_ENCLOSURE_H
#include "loaders/base/sorter.h"

/* A span, or a point to look up. A point is at `start`; of the spans around it, those that also
 * reach its `end` are preferred. */
typedef struct td_interval {
    int64_t lane, start, end;
    int64_t id, detail; /* the caller's */
    int64_t is_point;
} td_interval;

td_sorter td_enclosure_make(size_t budget, td_error *err);

/* `span` is NULL if there is none. */
typedef int td_enclosure_visitor(void *context, const td_interval *point, const td_interval *span);
int td_enclosure_sweep(td_sorter *intervals, td_enclosure_visitor *visit, void *context);

#endif
