/* Derives the analyses of a profile from its events and their tally, once they are all stored. */
#ifndef TD_DERIVE_H
#define TD_DERIVE_H
#include "loaders/store/write/writer.h"

/* Fills the derived tables for the profile that `claims` is for, and adds its rows of trend_data.
 */
int td_derive_profile(td_writer *writer, td_claims *claims);
/* Brings the tables that span several profiles up to date with those whose events have the ids from
 * `first_id` on. With 0 it rebuilds them. */
int td_derive_summaries(td_db *db, int64_t first_id);

#endif
