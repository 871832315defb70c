/* Which rank and step of the target meets which of the golden. */
#ifndef TD_SCHEDULE_H
#define TD_SCHEDULE_H
#include "ext/compare/input/run.h"
#include "ext/compare/options/options.h"

/* One of the two runs may lack its moment. */
typedef struct td_meeting {
    td_moment target, golden;
} td_meeting;

typedef struct td_schedule {
    td_meeting *meetings; /* by the target's step, and then its rank */
    size_t count;
} td_schedule;

/* Free `meetings` whatever the result. */
int td_schedule_make(td_schedule *schedule, const td_run *target, const td_run *golden,
                     const td_compare_options *options);

#endif
