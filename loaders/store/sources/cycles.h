/* One process may write several profiles, one after another: the cycles of a scheduled profiler, or
 * the stages of a step. They belong to one rank. */
#ifndef TD_CYCLES_H
#define TD_CYCLES_H
#include "loaders/records/profile_info.h"
#include "loaders/store/sources/sources.h"

/* Reads the process and the extent of a loaded profile. The process is "" for any other source. */
int td_cycles_describe(td_db *db, int64_t source, td_profile_info *profile);
/* Whether `profile` and the loaded profile `source` can be two cycles of one process. */
int td_cycles_follow(td_db *db, const td_profile_info *profile, int64_t source, bool *do_follow);
/* `*order` is 1 if `profile` was recorded after the loaded `source`, of whatever process, and -1 if
 * before it. It is 0 if they overlap, or if a time is not known. */
int td_cycles_order(td_db *db, const td_profile_info *profile, int64_t source, int *order);
/* The rank that another cycle of the same process has in this load, or TD_NO_INT. */
int td_cycles_find_rank(td_sources *sources, const td_profile_info *profile, int64_t *rank);
/* Keeps the rank for td_cycles_find_rank, even if no row of `profile` is stored. */
int td_cycles_remember(td_sources *sources, const td_profile_info *profile, int64_t rank);

/* Each cycle without steps would have to be checked against all before it. These spare that, for as
 * long as they come in turn. A series begins with a profile that is alone in step -1 of its rank.
 */
int td_cycles_begin_series(td_sources *sources, const td_profile_info *profile, int64_t source,
                           int64_t rank);
/* Whether `profile`, which claims that step too, follows them all. If not, the series ends. */
bool td_cycles_continue_series(td_sources *sources, const td_profile_info *profile, int64_t source,
                               int64_t rank);

#endif
