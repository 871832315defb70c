/* The call tree of a recording, walked once in the order of time. Only the calls that are open are
 * held in memory. Add its events, and then either take each call as it ends, or ask for the calls
 * that are open at given times. */
#ifndef TD_CALL_TREE_H
#define TD_CALL_TREE_H
#include "ext/profile/forwards.h"
#include "ext/profile/recordings.h"
#include "loaders/base/sorter.h"

typedef struct td_host_call {
    td_host_event event;
    size_t depth;
    td_origin origin;
    bool is_backward;       /* it is a backward operator or lies within one */
    int64_t self_device_ns; /* of the tasks that it launched itself */
    /* These are complete once the call has ended. */
    int64_t children_ns, device_ns;
    void *note; /* the caller's; it starts out NULL */
} td_host_call;

/* NULL for a root. */
static inline td_host_call *td_caller_of(td_host_call *call) {
    return call->depth > 0 ? call - 1 : NULL;
}

/* TD_NO_INT if the call never ended. */
static inline int64_t td_self_ns(const td_host_call *call) {
    const td_host_event *event = &call->event;
    return event->end == TD_NEVER ? TD_NO_INT : event->end - event->start - call->children_ns;
}

/* An event as it waits for its turn. */
typedef struct td_sorted_event {
    td_host_event event;
    int64_t device_ns;
    int64_t sequence, forward_thread; /* autograd's numbers, or TD_NO_INT */
    const td_frame *stack;            /* from its "Call stack", or NULL */
} td_sorted_event;

typedef struct td_call_tree {
    td_sorter events;
    td_sorted_event next;
    bool has_next;
    struct td_call_stack *stacks; /* by the number of the thread */
    size_t stack_count, stack_capacity, stacks_emptied;
    td_forwards forwards;
    td_map modules, call_stacks;
} td_call_tree;

td_call_tree td_call_tree_make(td_error *err);
void td_call_tree_free(td_call_tree *tree); /* leaves it empty and usable; it may be zeroed */

int td_call_tree_add(td_call_tree *tree, const td_host_event *event, td_text args,
                     int64_t device_ns);

/* Each returns SQLITE_ROW or SQLITE_DONE. A call and its callers are valid until the next use. */

/* The next call to end, so a call comes after those that it made. */
int td_call_tree_next(td_call_tree *tree, td_host_call **call);
/* The innermost call of `thread` at `time`, which must not be before that of the last use. */
int td_call_tree_at(td_call_tree *tree, const td_host_thread *thread, int64_t time,
                    td_host_call **call);

/* Appends the names of the modules from the outermost in, with slashes between them. */
void td_module_write_path(const td_module *module, td_buffer *out);

#endif
