/* Finds for each point in time the innermost span around it on the same lane, such as the operator
 * around a launch. Spans and points may come in any order, and need not fit in memory. */
#ifndef TD_ENCLOSURE_H
#define TD_ENCLOSURE_H
#include "loaders/base/sorter.h"

/* A span, or a point to look up. A point is at `start`; a span that starts at that very time is
 * around it only if it also reaches the point's `end`, or if no other is. */
typedef struct td_interval {
    int64_t lane, start, end;
    int64_t id, detail; /* the caller's */
    uint64_t is_point : 1;
    uint64_t name : 63; /* of a span: a hash, or 0 for none */
} td_interval;

td_sorter td_enclosure_make(size_t budget, td_error *err);

/* `span` is NULL if there is none. */
typedef int td_enclosure_visitor(void *context, const td_interval *point, const td_interval *span);
/* Visits each point. Also visits each span that lies within another of the same name, in the
 * place of a point. */
int td_enclosure_sweep(td_sorter *intervals, td_enclosure_visitor *visit, void *context);

#endif
