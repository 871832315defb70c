/* Every host call of the chosen ranks and steps, with the device time that it launched. */
#ifndef TD_CALLS_H
#define TD_CALLS_H
#include "ext/profile/call_tree.h"

typedef struct td_calls {
    td_recordings recordings;
    td_call_tree tree;
} td_calls;

/* See td_recordings_make for `db`. */
td_calls td_calls_make(td_db *db, const td_scope *scope);
/* As td_call_tree_next. The call's rank is `recordings.rank`. */
int td_calls_next(td_calls *calls, td_host_call **call);
void td_calls_free(td_calls *calls); /* it may be zeroed */

#endif
