/* Replays each step without one kind of cause after another: the late ranks, the slow links, uneven
 * work, the heavy stages. Each kind is credited with the time that its removal saves, so the costs
 * add up, and none is counted twice. */
#ifndef TD_STRAGGLERS_SAVINGS_H
#define TD_STRAGGLERS_SAVINGS_H
#include "ext/profile/stragglers/cost.h"
#include "ext/profile/stragglers/job.h"

/* Starts out zeroed. */
typedef struct td_savings {
    double job_time;
    td_cost *ranks, *stages; /* one for each of the job's */
    td_cost uneven;
    td_map links; /* of td_link */
} td_savings;

/* It uses up the job's points. */
int td_find_savings(td_job_model *job, td_savings *savings);
void td_savings_free(td_savings *savings);

#endif
