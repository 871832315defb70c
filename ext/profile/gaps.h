/* The gaps of a recording's devices: the times in which one runs no kernel, collective or copy. */
#ifndef TD_GAPS_H
#define TD_GAPS_H
#include "ext/profile/recordings.h"

/* It lasts from `start` to `next.start`. */
typedef struct td_gap {
    int64_t start;
    int64_t last_stream; /* of the task that ended at `start` */
    td_device_task next;
    /* The work from its end to the next gap. A device's first gap also has the work before it. */
    int64_t busy_ns;
} td_gap;

/* Visits each gap between tasks of the scope's steps. A copy that follows no gap is visited too,
 * with an empty one, since its launch may have blocked the host. */
typedef int td_gap_visitor(void *context, const td_gap *gap);
int td_each_gap(td_recordings *recordings, td_gap_visitor *visit, void *context);

#endif
