/* Copies a shard's rows of trend_data, with their targets, the order of those, and their tags. */
#ifndef TD_MERGE_TRENDS_H
#define TD_MERGE_TRENDS_H
#include "loaders/merge/ids.h"

/* A part of td_merge_records. */
int td_merge_trends(td_ids *ids, td_map *tagged);

#endif
