/* Monitor v1 files as data2db reads them: it skips the rows and cells that it cannot read. */
#ifndef TD_LENIENT_MONITOR_H
#define TD_LENIENT_MONITOR_H
#include "loaders/formats/format.h"

enum { TD_DATA2DB_METRICS = 9, TD_NO_DATA2DB_METRIC = -1 };

/* In the order of their ids. */
extern const char *const td_data2db_metrics[TD_DATA2DB_METRICS];

/* The index of the metric that a file with this path holds, if data2db takes it. */
int td_data2db_metric_of(const char *path);
/* The statistics that the file's header names. */
int td_lenient_monitor_statistics(const char *path, td_statistic_set *statistics, td_error *err);

/* It detects no files, so the caller must make its jobs. */
extern const td_format td_lenient_monitor_format;

#endif
