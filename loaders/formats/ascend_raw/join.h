/* Joins what the host launched to what a device ran. Both identify a task by its stream and a
 * 16-bit id, which restarts after each flip. A task's batch is the number of flips before it. */
#ifndef TD_RAW_JOIN_H
#define TD_RAW_JOIN_H
#include "loaders/formats/ascend_raw/queue.h"

/* Gives each run of the current device its launch, and adds the events of all runs. */
void td_raw_join(td_raw *raw, td_raw_queue *launches, td_raw_queue *runs);

#endif
