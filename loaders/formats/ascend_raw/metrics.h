/* Turns a kernel's counts into the times and ratios of op_summary.csv. */
#ifndef TD_RAW_METRICS_H
#define TD_RAW_METRICS_H
#include "loaders/formats/ascend_raw/counters.h"

/* Adds the vendor's figures, under the names of its columns, to the args. */
void td_raw_metric_args(td_raw *raw, const td_raw_counts *counts, int64_t duration);

#endif
