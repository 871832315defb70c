/* The table `global_stats`, and the figures that guide SQLite's query planner. */
#ifndef TD_OVERVIEW_H
#define TD_OVERVIEW_H
#include "loaders/base/db.h"
#include "loaders/records/values.h"

/* Brings both up to date with `coverage`. */
int td_overview_update(td_db *db);

/* Adds to `metrics` the td_statistic_set of each metric in `coverage`. Its keys end in NUL. */
int td_overview_gather(td_db *db, td_map *metrics);
/* Lists in the column of `metric` those `statistics` that the Trend Analyzer knows, if any. */
int td_overview_set_metric(td_db *db, const char *metric, td_statistic_set statistics);
int td_overview_set_metrics(td_db *db, const td_map *metrics);

#endif
