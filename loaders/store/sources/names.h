/* Deletes the names that no row uses any more. Targets, tags and metrics go at once, since users
 * see them. The dictionaries take a scan of the whole file, so they wait for a write that is worth
 * it; what is left in them is in no view. */
#ifndef TD_UNUSED_NAMES_H
#define TD_UNUSED_NAMES_H
#include "loaders/base/db.h"

/* It starts out zeroed. */
typedef struct td_unused_names {
    td_map suspects; /* the pairs of a target and a metric that have lost rows */
    bool are_all_suspect;
    bool is_thorough; /* the dictionaries are worth their scan whenever a target is gone */
} td_unused_names;

/* Notes the targets of the rows that `from` finds. It is what follows FROM, and has trend_data. */
int td_unused_names_suspect(td_unused_names *names, td_db *db, const char *from,
                            td_tuple arguments);
/* Call it when target_summary is up to date. `removed` counts the rows and events that have gone.
 */
int td_unused_names_delete(const td_unused_names *names, td_db *db, int64_t removed);

#endif
