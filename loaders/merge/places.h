/* Claims the ranks and steps of the sources that are taken from a shard, by the rules of a load,
 * and gives each profile its range of event ids. */
#ifndef TD_MERGE_PLACES_H
#define TD_MERGE_PLACES_H
#include "loaders/merge/ids.h"
#include "loaders/store/store.h"

int td_merge_places(td_store *store, td_ids *ids);

#endif
