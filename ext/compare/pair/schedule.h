/* Which dump of the target is compared with which dump of the golden. */
#ifndef TD_SCHEDULE_H
#define TD_SCHEDULE_H
#include "ext/compare/input/run.h"
#include "ext/compare/options/options.h"

/* One of the two runs may lack its dump. */
typedef struct td_dump_pair {
    td_rank_step target, golden;
} td_dump_pair;

typedef struct td_schedule {
    td_dump_pair *pairs; /* by the target's step, and then its rank */
    size_t count;
} td_schedule;

/* Free `pairs` whatever the result. */
int td_schedule_make(td_schedule *schedule, const td_run *target, const td_run *golden,
                     const td_compare_options *options);

#endif
