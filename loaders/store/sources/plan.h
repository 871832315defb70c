/* Decides which of the files that were found need reading. */
#ifndef TD_PLAN_H
#define TD_PLAN_H
#include "loaders/store/sources/sources.h"
#include "loaders/store/sources/sweep.h"

/* Drops the jobs whose files are unchanged. A file that is read again keeps the ranks and steps
 * that were taken from it before, so their jobs' selections are widened. */
int td_plan(td_jobs *jobs, td_sources *sources, td_sweeper *sweeper);

#endif
