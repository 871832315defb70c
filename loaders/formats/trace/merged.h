/* A trace that merges those of several ranks repeats them, under the header of the first. */
#ifndef TD_MERGED_H
#define TD_MERGED_H
#include "loaders/records/job.h"

/* Where the traces of its ranks lie beside it, its job only leaves a warning. */
int td_trace_leave_out_merged(td_jobs *jobs);

#endif
