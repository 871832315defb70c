/* Copies the records of the sources that are taken from a shard. */
#ifndef TD_MERGE_RECORDS_H
#define TD_MERGE_RECORDS_H
#include "loaders/merge/ids.h"
#include "loaders/store/sources/summary.h"

/* Their ranks and steps must have been claimed. `tagged` remembers, from shard to shard, which
 * targets have their tags for a metric. Counts the rows of other tables than trend_data in
 * `summary`. */
int td_merge_records(td_ids *ids, td_map *tagged, td_summary *summary);

#endif
