/* Finds which calls of different ranks are one operation. It needs no common clock. */
#ifndef TD_STRAGGLERS_MATCH_H
#define TD_STRAGGLERS_MATCH_H
#include "ext/profile/stragglers/step.h"

/* Gives every call an operation. One without a partner is alone in its own. */
int td_match_calls(const td_job_model *job, td_step_graph *step);

#endif
