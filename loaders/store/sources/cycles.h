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

#endif
