/* The events of kernels and other tasks. Their args have the names that msprof's exports use. */
#ifndef TD_RAW_TASK_EVENTS_H
#define TD_RAW_TASK_EVENTS_H
#include "loaders/formats/ascend_raw/counters.h"

void td_raw_add_task(td_raw *raw, const td_raw_task *run, const td_raw_counts *counts);

#endif
