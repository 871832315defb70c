/* Decides which of the files that were found need reading. */
#ifndef TD_PLAN_H
#define TD_PLAN_H
#include "loaders/store/sources/sources.h"
#include "loaders/store/sources/sweep.h"

/* Drops the jobs whose files are unchanged. If a file is read again, the ranks and steps that
 * earlier loads took from it are added to its job, so that none of them is lost. */
int td_plan(td_jobs *jobs, td_sources *sources, td_sweeper *sweeper);
/* Sets `*found` if td_plan would keep any job. It only reads the database. */
int td_plan_find_change(const td_jobs *jobs, td_sources *sources, bool *found);
/* Readies a job, as it was found, whose file is loaded and unchanged. `*is_possible` is set unless
 * reading it again would lose rows. */
int td_plan_again(td_job *job, td_sources *sources, bool *is_possible);

#endif
