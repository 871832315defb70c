/* Derives comm_ops.group_size and comm_ops.bus_gb_per_s. A group's size may show only in the
 * profiles of other ranks, so this follows a whole load, merge or migration. */
#ifndef TD_DERIVE_BANDWIDTH_H
#define TD_DERIVE_BANDWIDTH_H
#include "loaders/base/db.h"

/* The events from `first_id` on are new. */
int td_derive_bandwidth(td_db *db, int64_t first_id);

#endif
