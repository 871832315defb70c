/* Derives the analyses of a profile from its events, once they are all stored. */
#ifndef TD_DERIVE_H
#define TD_DERIVE_H
#include "loaders/store/writer.h"

/* Fills the derived tables for the profile that `claims` is for, and adds its rows of trend_data.
 */
int td_derive_profile(td_writer *writer, td_claims *claims);
/* Rebuilds the tables that span several profiles. */
int td_derive_summaries(td_db *db);

#endif
