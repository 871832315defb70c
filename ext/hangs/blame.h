/* Follows the waiting in a snapshot back to the ranks that cause it. docs/hangs.md has the rules.
 */
#ifndef TD_BLAME_H
#define TD_BLAME_H
#include "ext/hangs/snapshot.h"

/* Sets `cause`, `expected` and `own` of those ranks, in time linear in the snapshot's size. */
int td_hangs_blame(td_snapshot *self, td_db *db);

#endif
