/* The events of communication: each run is a task on a plane, and those of one execution of an
 * operator make a collective. */
#ifndef TD_RAW_COLLECTIVES_H
#define TD_RAW_COLLECTIVES_H
#include "loaders/formats/ascend_raw/queue.h"

/* `runs` must be ordered by operator, execution and time. */
void td_raw_add_collectives(td_raw *raw, td_raw_queue *runs);

#endif
