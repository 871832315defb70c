/* Compares each rank's own time with that of its peers, and each stage with the others. What stands
 * out is only a suspect: the replay tells whether the job waited for it. */
#ifndef TD_STRAGGLERS_SUSPECTS_H
#define TD_STRAGGLERS_SUSPECTS_H
#include "ext/profile/stragglers/job.h"

/* Sets `usual` and `is_late` of the rank_steps, the patterns of the ranks, the compute of the
 * stages, and the job's last three members. */
int td_find_suspects(td_job_model *job);

#endif
