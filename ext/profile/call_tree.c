#include "ext/profile/call_tree.h"

#include "ext/profile/args.h"

#include <stdlib.h>

/* The call stacks that are remembered, so that each is read only once. */
enum { MOST_CALL_STACKS = 200000 };

typedef struct td_call_stack {
    td_host_call *calls;
    size_t count, capacity;
} call_stack;

/* A clock in whole microseconds gives a call and its callee the same times. */
static int nesting_order(const td_event_type *type) {
    return type->kind == TD_API ? 2 : type->kind == TD_OP;
}

static int outermost_first(const void *first, const void *second) {
    const td_host_event *a = first, *b = second;
    if (a->start != b->start) return TD_COMPARE(a->start, b->start);
    if (a->end != b->end) return TD_COMPARE(b->end, a->end);
    int order = nesting_order(a->type) - nesting_order(b->type);
    return order ? order : TD_COMPARE(a->id, b->id);
}

td_call_tree td_call_tree_make(td_error *err) {
    return (td_call_tree){
        .events = td_sorter_make(sizeof(td_sorted_event), outermost_first, TD_WALK_BUDGET, err)};
}

void td_call_tree_free(td_call_tree *tree) {
    td_sorter_free(&tree->events);
    for (size_t i = 0; i < tree->stack_count; i++)
        free(tree->stacks[i].calls);
    free(tree->stacks);
    td_forwards_free(&tree->forwards);
    td_map_free(&tree->modules);
    td_map_free(&tree->call_stacks);
    *tree = (td_call_tree){.events = tree->events};
}

static int read_call_stack(td_call_tree *tree, td_text args, const td_frame **found) {
    td_text text = td_args_string(args, TD_ARG("Call stack"));
    if (!text.data) return SQLITE_OK;
    uint64_t hash = td_hash(text);
    *found = td_map_find(&tree->call_stacks, TD_KEY(hash));
    if (*found || tree->call_stacks.count >= MOST_CALL_STACKS) return SQLITE_OK;
    td_frame *frame = td_map_put(&tree->call_stacks, TD_KEY(hash), sizeof *frame);
    *found = frame;
    return frame ? td_frame_read_stack(text, &tree->call_stacks.arena, frame) : SQLITE_NOMEM;
}

int td_call_tree_add(td_call_tree *tree, const td_host_event *event, td_text args,
                     int64_t device_ns) {
    td_sorted_event record = {*event, device_ns, TD_NO_INT, TD_NO_INT, NULL};
    int64_t kind = event->type->kind;
    int rc =
        kind == TD_OP || kind == TD_MARK ? read_call_stack(tree, args, &record.stack) : SQLITE_OK;
    if (kind == TD_OP) record.sequence = td_args_count(args, TD_ARG("Sequence number"));
    if (record.sequence != TD_NO_INT)
        record.forward_thread = td_args_count(args, TD_ARG("Fwd thread id"));
    return rc == SQLITE_OK ? td_sorter_add(&tree->events, &record) : rc;
}

static int enter_module(td_call_tree *tree, const char *name, td_origin *origin) {
    td_module key = {name, origin->module};
    td_module *module = td_map_put(&tree->modules, TD_KEY(key), sizeof *module);
    if (!module) return SQLITE_NOMEM;
    *module = key;
    origin->module = module;
    return SQLITE_OK;
}

/* A call has the origin of its caller, unless it is a frame, has a stack, or runs backward. */
static int find_origin(td_call_tree *tree, const td_sorted_event *record, td_host_call *call) {
    td_origin *origin = &call->origin;
    if (record->forward_thread > 0) {
        call->is_backward = true;
        int rc =
            td_forwards_find(&tree->forwards, record->sequence, record->forward_thread, origin);
        return rc == SQLITE_ROW ? SQLITE_OK : td_done(rc);
    }
    td_frame frame = record->event.type->frame;
    /* The stack of a backward operator only shows where the pass was started. */
    if (record->stack && !call->is_backward) {
        frame.source = record->stack->source;
        if (!origin->module) frame.module = record->stack->module;
    }
    if (frame.source) origin->source = frame.source;
    int rc = frame.module ? enter_module(tree, frame.module, origin) : SQLITE_OK;
    if (rc != SQLITE_OK || record->sequence == TD_NO_INT) return rc;
    return td_forwards_add(&tree->forwards, record->sequence, record->event.thread->number,
                           *origin);
}

static int open_call(td_call_tree *tree, call_stack *stack, const td_sorted_event *record) {
    if (!TD_RESERVE(stack->calls, stack->capacity, stack->count + 1)) return SQLITE_NOMEM;
    td_host_call *call = &stack->calls[stack->count];
    *call = (td_host_call){.event = record->event,
                           .depth = stack->count++,
                           .self_device_ns = record->device_ns,
                           .device_ns = record->device_ns};
    const td_host_call *caller = td_caller_of(call);
    if (caller) {
        call->origin = caller->origin;
        call->is_backward = caller->is_backward;
    }
    return find_origin(tree, record, call);
}

static td_host_call *close_call(call_stack *stack) {
    td_host_call *call = &stack->calls[--stack->count];
    td_host_call *caller = td_caller_of(call);
    if (!caller) return call;
    caller->device_ns += call->device_ns;
    int64_t end = call->event.end < caller->event.end ? call->event.end : caller->event.end;
    if (end != TD_NEVER) caller->children_ns += end - call->event.start;
    return call;
}

/* This is torch.profiler's rule, but for the runtime's calls. Another clock times those, so one may
 * seem to outlast the operator that made it. */
static bool encloses(const td_host_event *outer, const td_host_event *inner) {
    if (inner->start >= outer->end) return false;
    return inner->end <= outer->end || (inner->type->kind == TD_API && outer->type->kind == TD_OP);
}

static call_stack *stack_of(td_call_tree *tree, const td_host_thread *thread) {
    if (!TD_RESERVE(tree->stacks, tree->stack_capacity, thread->number + 1)) return NULL;
    while (tree->stack_count <= thread->number)
        tree->stacks[tree->stack_count++] = (call_stack){0};
    return &tree->stacks[thread->number];
}

/* Opens the calls that start up to `time`, and stops with SQLITE_ROW at each that this closes. */
static int advance(td_call_tree *tree, int64_t time, td_host_call **closed) {
    for (;; tree->has_next = false) {
        int rc = tree->has_next ? SQLITE_ROW : td_sorter_next(&tree->events, &tree->next);
        if (rc != SQLITE_ROW) return rc;
        tree->has_next = true;
        const td_host_event *event = &tree->next.event;
        if (event->start > time) return SQLITE_DONE;
        call_stack *stack = stack_of(tree, event->thread);
        if (!stack) return SQLITE_NOMEM;
        if (stack->count > 0 && !encloses(&stack->calls[stack->count - 1].event, event)) {
            *closed = close_call(stack);
            return SQLITE_ROW;
        }
        rc = open_call(tree, stack, &tree->next);
        if (rc != SQLITE_OK) return rc;
    }
}

int td_call_tree_next(td_call_tree *tree, td_host_call **call) {
    int rc = advance(tree, TD_NEVER, call);
    if (rc != SQLITE_DONE) return rc;
    for (; tree->stacks_emptied < tree->stack_count; tree->stacks_emptied++) {
        call_stack *stack = &tree->stacks[tree->stacks_emptied];
        if (stack->count == 0) continue;
        *call = close_call(stack);
        return SQLITE_ROW;
    }
    return SQLITE_DONE;
}

int td_call_tree_at(td_call_tree *tree, const td_host_thread *thread, int64_t time,
                    td_host_call **call) {
    int rc = SQLITE_ROW;
    while (rc == SQLITE_ROW)
        rc = advance(tree, time, call);
    if (rc != SQLITE_DONE) return rc;
    call_stack *stack = stack_of(tree, thread);
    if (!stack) return SQLITE_NOMEM;
    while (stack->count > 0 && stack->calls[stack->count - 1].event.end < time)
        close_call(stack);
    if (stack->count == 0) return SQLITE_DONE;
    *call = &stack->calls[stack->count - 1];
    return SQLITE_ROW;
}

void td_module_write_path(const td_module *module, td_buffer *out) {
    size_t size = 0;
    for (const td_module *part = module; part; part = part->parent)
        size += strlen(part->name) + (part->parent != NULL);
    if (size == 0 || !td_buffer_reserve(out, size)) return;
    out->size += size;
    char *at = out->data + out->size;
    for (const td_module *part = module; part; part = part->parent) {
        size_t length = strlen(part->name);
        at -= length;
        memcpy(at, part->name, length);
        if (part->parent) *--at = '/';
    }
}
