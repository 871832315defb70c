/* Derives the analyses of a profile from its events and their totals, once they are all stored. */
#ifndef TD_DERIVE_PROFILE_H
#define TD_DERIVE_PROFILE_H
#include "loaders/base/ranges.h"
#include "loaders/records/batch.h"
#include "loaders/store/derive/totals.h"

/* Fills the tables that are derived from one profile. */
int td_derive_profile(td_db *db, int64_t source, td_range event_ids, td_totals *totals,
                      const td_profile_info *info);

/* Takes the batch over, whatever its result. */
typedef int td_batch_sink(void *sink, td_batch *batch);
/* Makes the profile's rows of trend_data from those tables. */
int td_derive_trends(td_db *db, int64_t source, td_batch_sink *take, void *sink);

/* Brings the tables that span several profiles up to date with those whose events have the ids from
 * `first_id` on. The ranks that are the values of `stale_ranks` have lost events. */
int td_derive_summaries(td_db *db, int64_t first_id, const td_map *stale_ranks);

#endif
