/* Finds the forward operator of a backward one. Autograd numbers its nodes on each thread. A
 * forward operator records the next number, and a backward operator that of its node. */
#ifndef TD_FORWARDS_H
#define TD_FORWARDS_H
#include "loaders/base/map.h"

typedef struct td_module {
    const char *name;
    const struct td_module *parent; /* or NULL */
} td_module;

/* Where a call stands in the user's model and code. Either may be NULL. */
typedef struct td_origin {
    const td_module *module;
    const char *source;
} td_origin;

/* It starts out zeroed, and remembers at least the latest 250,000 numbers. */
typedef struct td_forwards {
    td_map recent, older; /* by number */
    td_map threads;       /* from autograd's id of a thread to ours */
} td_forwards;

/* Call these in the order of time. */
int td_forwards_add(td_forwards *forwards, int64_t number, size_t thread, td_origin origin);
/* `autograd_thread` is the operator's "Fwd thread id". SQLITE_ROW or SQLITE_DONE. */
int td_forwards_find(td_forwards *forwards, int64_t number, int64_t autograd_thread,
                     td_origin *origin);
void td_forwards_free(td_forwards *forwards); /* leaves it empty and usable */

#endif
