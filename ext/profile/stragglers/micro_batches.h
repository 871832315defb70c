/* Micro-batches of different lengths stall a pipeline even if their sums are equal. */
#ifndef TD_STRAGGLERS_MICRO_BATCHES_H
#define TD_STRAGGLERS_MICRO_BATCHES_H
#include "ext/profile/stragglers/step.h"

/* Spreads each rank's compute between its calls as that of its whole stage is spread. The rank's
 * sum stays. A stage whose ranks differ in their number of calls is left as it is. */
int td_even_out_micro_batches(const td_job_model *job, td_step_graph *step);

#endif
