/* Takes ranks, steps or files out of a database, as if they had never been loaded. It is all or
 * nothing. */
#ifndef TD_REMOVE_H
#define TD_REMOVE_H
#include "loaders/base/db.h"

/* `options` is JSON or TD_NO_TEXT. A choice that is missing, or matches nothing, is an error.
 * Appends a summary to `json`. */
int td_remove(td_db *db, td_text options, td_buffer *json);

#endif
