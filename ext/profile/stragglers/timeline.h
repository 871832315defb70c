/* Reads the timelines of a job, and tells each rank's own time from its waiting. */
#ifndef TD_STRAGGLERS_TIMELINE_H
#define TD_STRAGGLERS_TIMELINE_H
#include "ext/profile/stragglers/job.h"

/* Fills in the ranks, rank_steps, groups, members and points. The job stays empty if fewer than two
 * ranks communicate. */
int td_read_timelines(td_db *db, td_job_model *job);

#endif
