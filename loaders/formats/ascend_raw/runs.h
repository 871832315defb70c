/* stars_soc and hwts: the starts and ends of tasks on a device, paired into runs. */
#ifndef TD_RAW_RUNS_H
#define TD_RAW_RUNS_H
#include "loaders/formats/ascend_raw/queue.h"

/* Queues the runs of the current device. */
void td_raw_read_runs(td_raw *raw, td_raw_queue *runs);

#endif
