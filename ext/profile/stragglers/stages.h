/* Infers the stages of a pipeline from who talks to whom. The ranks of a stage are peers: they do
 * the same work. A job without a pipeline is one stage. */
#ifndef TD_STRAGGLERS_STAGES_H
#define TD_STRAGGLERS_STAGES_H
#include "ext/profile/stragglers/job.h"

/* Numbers the stages in the order of their lowest ranks, and counts their ranks. */
int td_infer_stages(td_job_model *job);

#endif
