/* A run's folder may have been moved or copied since it was loaded. Its files are then the same
 * sources under other paths, and not a second run. */
#ifndef TD_MOVING_H
#define TD_MOVING_H
#include "loaders/store/sources/sources.h"

/* Gives the sources that the jobs show to have moved their new paths. Call it before td_plan. */
int td_follow_moves(const td_jobs *jobs, td_sources *sources);

#endif
