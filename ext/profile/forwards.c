#include "ext/profile/forwards.h"

#include "loaders/base/error.h"

enum { NUMBERS_IN_A_MAP = 250000 };

typedef struct forward {
    bool exists;
    size_t thread;
    td_origin origin;
} forward;

/* Activation checkpointing runs forward operators on the backward thread, whose numbers may be
 * those of the main thread. So a number has room for two. */
typedef struct node {
    forward latest, other;
} node;

int td_forwards_add(td_forwards *forwards, int64_t number, size_t thread, td_origin origin) {
    if (forwards->recent.count >= NUMBERS_IN_A_MAP) {
        td_map_free(&forwards->older);
        forwards->older = forwards->recent;
        forwards->recent = (td_map){0};
    }
    node *known = td_map_put(&forwards->recent, TD_KEY(number), sizeof *known);
    if (!known) return SQLITE_NOMEM;
    /* Of the operators of a thread that saw a number, the last made the node. */
    if (known->latest.thread != thread) known->other = known->latest;
    known->latest = (forward){true, thread, origin};
    return SQLITE_OK;
}

int td_forwards_find(td_forwards *forwards, int64_t number, int64_t autograd_thread,
                     td_origin *origin) {
    const node *known = td_map_find(&forwards->recent, TD_KEY(number));
    if (!known) known = td_map_find(&forwards->older, TD_KEY(number));
    if (!known) return SQLITE_DONE;
    forward *previous = td_map_put(&forwards->threads, TD_KEY(autograd_thread), sizeof *previous);
    if (!previous) return SQLITE_NOMEM;

    /* The trace does not say which thread has that id, but an earlier match does. */
    bool is_other =
        known->other.exists && previous->exists && previous->thread == known->other.thread;
    *previous = is_other ? known->other : known->latest;
    *origin = previous->origin;
    return SQLITE_ROW;
}

void td_forwards_free(td_forwards *forwards) {
    td_map_free(&forwards->recent);
    td_map_free(&forwards->older);
    td_map_free(&forwards->threads);
}
