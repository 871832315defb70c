/* Why a device stood idle: each gap with its cause, and the host call that is to blame.
 * docs/time.md has the rules. */
#ifndef TD_IDLE_H
#define TD_IDLE_H
#include "ext/profile/call_tree.h"
#include "ext/profile/gaps.h"

typedef struct td_idle_gap {
    td_gap gap;
    const char *cause;
    /* The event has no type if no call is known. */
    td_host_event blamed;
    const char *op; /* the outermost of the operators directly around it, or NULL */
    td_origin origin;
    int64_t waiting_ns; /* the part of the gap that the host spent waiting for the device */
    /* Where in the call tree the rest is found. For slow dispatch, that is the middle of the time
     * until the launch. */
    const td_host_thread *thread;
    int64_t time;
} td_idle_gap;

typedef struct td_idle {
    td_recordings recordings;
    td_call_tree tree;
    td_sorter gaps;
} td_idle;

/* See td_recordings_make for `db`. */
td_idle td_idle_make(td_db *db, const td_scope *scope);
/* The next gap, by recording, device and time: SQLITE_ROW or SQLITE_DONE. Its rank is
 * `recordings.rank`. */
int td_idle_next(td_idle *idle, td_idle_gap *gap);
void td_idle_free(td_idle *idle); /* it may be zeroed */

#endif
