/* ts_track: the flips of a device, and the points that mark steps, iterations and mstx ranges. */
#ifndef TD_RAW_STEPS_H
#define TD_RAW_STEPS_H
#include "loaders/formats/ascend_raw/queue.h"

/* Adds the steps and iterations of the current device, notes its times for the marks, and queues
 * its flips. */
void td_raw_read_steps(td_raw *raw, td_raw_queue *runs);

#endif
