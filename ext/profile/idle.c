#include "ext/profile/idle.h"

#include "ext/profile/pauses.h"

static const char slow_dispatch[] = "slow dispatch";
static const char launch_latency[] = "launch latency";
static const char other_stream[] = "waiting for another stream";
static const char unknown[] = "unknown";

typedef struct launch {
    int64_t link;
    td_host_event call; /* it has no type if it is not known */
} launch;

typedef struct launched_gap {
    td_gap gap;
    td_host_event launch;
} launched_gap;

/* The stages of one recording. Each sorter feeds the next. */
typedef struct search {
    td_idle *idle;
    td_sorter gaps, launches; /* by link */
    td_spool launched_gaps;
    td_sorter judged; /* by the time at which to look into the call tree */
    td_pauses pauses[TD_ACTIVITIES];
    bool has_gaps, has_steps;
} search;

static int gaps_by_link(const void *first, const void *second) {
    const td_gap *a = first, *b = second;
    return TD_COMPARE(a->next.link, b->next.link);
}

static int launches_by_link(const void *first, const void *second) {
    const launch *a = first, *b = second;
    return a->link != b->link ? TD_COMPARE(a->link, b->link) : TD_COMPARE(a->call.id, b->call.id);
}

static int by_time_in_tree(const void *first, const void *second) {
    const td_idle_gap *a = first, *b = second;
    return TD_COMPARE(a->time, b->time);
}

static int by_device_and_start(const void *first, const void *second) {
    const td_gap *a = first, *b = second;
    if (a->next.device != b->next.device) return TD_COMPARE(a->next.device, b->next.device);
    return TD_COMPARE(a->start, b->start);
}

static int add_gap(void *context, const td_gap *gap) {
    search *self = context;
    self->has_gaps = true;
    return td_sorter_add(&self->gaps, gap);
}

static int add_event(void *context, const td_host_event *event, td_text args) {
    search *self = context;
    const td_event_type *type = event->type;
    self->has_steps |= type->kind == TD_STEP;
    int rc = td_call_tree_add(&self->idle->tree, event, args, 0);
    if (rc == SQLITE_OK && type->activity != TD_OTHER_ACTIVITY)
        rc = td_pauses_add(&self->pauses[type->activity], event);
    int64_t link = type->kind == TD_API ? td_launch_link(args) : TD_NO_INT;
    if (rc != SQLITE_OK || link == TD_NO_INT) return rc;
    return td_sorter_add(&self->launches, &(launch){link, *event});
}

/* A copy to or from pageable memory blocks, whatever the name of its call. */
static bool has_blocked(const td_host_event *call, const td_device_task *task) {
    return task->kind == TD_COPY && call->type && call->end >= task->end;
}

static int find_launches(search *self) {
    launch next = {.link = TD_NO_INT};
    td_gap gap;
    int rc;
    while ((rc = td_sorter_next(&self->gaps, &gap)) == SQLITE_ROW) {
        while (rc == SQLITE_ROW && next.link < gap.next.link)
            rc = td_sorter_next(&self->launches, &next);
        if (rc != SQLITE_ROW && rc != SQLITE_DONE) return rc;
        launched_gap found = {.gap = gap};
        if (next.link == gap.next.link) found.launch = next.call;
        rc = has_blocked(&found.launch, &gap.next)
                 ? td_pauses_add(&self->pauses[TD_SYNCHRONISATION], &found.launch)
                 : SQLITE_OK;
        if (rc == SQLITE_OK && gap.start < gap.next.start)
            rc = td_spool_write(&self->launched_gaps, TD_KEY(found));
        if (rc != SQLITE_OK) return rc;
    }
    return td_done(rc);
}

static bool is_most_of(int64_t part, int64_t whole) {
    return part >= whole - part;
}

static void blame(td_idle_gap *row, const char *cause, const td_host_event *call) {
    row->cause = cause;
    row->blamed = *call;
    row->thread = call->thread;
    row->time = call->start;
}

/* Blames a pause that accounts for most of the gap. `until` is when the host launched again. */
static bool blame_pause(const search *self, td_idle_gap *row, int64_t until) {
    /* A collection may interrupt the loader, and either may follow a synchronisation. */
    static const td_activity suspects[] = {TD_GARBAGE_COLLECTION, TD_DATA_LOADER,
                                           TD_SYNCHRONISATION};
    const td_gap *gap = &row->gap;
    for (size_t i = 0; i < TD_COUNT(suspects); i++) {
        td_pause_total pause = td_pauses_during(&self->pauses[suspects[i]], gap->start, until);
        /* Had it not waited, the host would have been ahead by all the time that it did. */
        int64_t cost = suspects[i] == TD_SYNCHRONISATION ? pause.whole_ns : pause.within_ns;
        if (!pause.longest || !is_most_of(cost, gap->next.start - gap->start)) continue;
        blame(row, td_activity_name(suspects[i]), pause.longest);
        return true;
    }
    return false;
}

static const char *cause_if_queued(const td_gap *gap) {
    return gap->next.stream == gap->last_stream ? launch_latency : other_stream;
}

/* `call` is the runtime's launch and `op` the operator. Where one is unknown, it is the other. */
static void judge(const search *self, td_idle_gap *row, const td_host_event *call,
                  const td_host_event *op) {
    const td_gap *gap = &row->gap;
    int64_t end = gap->next.start;
    if (!call->type) {
        /* A task that starts while the host waits was launched before the host began to. */
        if (row->waiting_ns == end - gap->start)
            row->cause = cause_if_queued(gap);
        else if (!blame_pause(self, row, end))
            row->cause = unknown;
        return;
    }
    /* An operator launches at some time before its end. */
    int64_t launched = call->type->kind == TD_API ? call->start : call->end;
    if (launched > end) launched = end;
    if (launched <= gap->start) {
        bool was_queued = call->end <= gap->start || has_blocked(call, &gap->next);
        blame(row, was_queued ? cause_if_queued(gap) : launch_latency, op);
    } else if (call->end < end && is_most_of(end - call->end, end - gap->start)) {
        blame(row, launch_latency, op);
    } else if (!blame_pause(self, row, launched)) {
        blame(row, slow_dispatch, op);
        row->time = gap->start + (end - gap->start) / 2;
        /* torch_npu launches from a queue, whose thread may be the one that is behind. */
        if (op->end < row->time) row->thread = call->thread;
    }
}

static int judge_gap(search *self, const launched_gap *found) {
    const td_gap *gap = &found->gap;
    td_host_event op = found->launch;
    if (gap->next.launcher_id != TD_NO_INT) {
        int rc = td_find_host_event(&self->idle->recordings, gap->next.launcher_id, &op);
        if (rc == SQLITE_DONE) op = found->launch;
        if (rc != SQLITE_ROW && rc != SQLITE_DONE) return rc;
    }
    td_idle_gap row = {.gap = *gap};
    row.waiting_ns =
        td_pauses_during(&self->pauses[TD_SYNCHRONISATION], gap->start, gap->next.start).within_ns;
    judge(self, &row, found->launch.type ? &found->launch : &op, &op);
    return td_sorter_add(&self->judged, &row);
}

static int judge_gaps(search *self) {
    /* A loader that fetches ahead on a thread of its own holds nothing up. */
    if (self->has_steps) td_pauses_keep_training_thread(&self->pauses[TD_DATA_LOADER]);
    for (int i = 0; i < TD_ACTIVITIES; i++)
        td_pauses_seal(&self->pauses[i]);
    td_spool_reader reader = td_spool_reader_of(&self->launched_gaps, 0);
    const char *bytes = NULL;
    int rc;
    while ((rc = td_spool_read(&reader, sizeof(launched_gap), &bytes)) == SQLITE_ROW) {
        launched_gap found;
        memcpy(&found, bytes, sizeof found);
        rc = judge_gap(self, &found);
        if (rc != SQLITE_OK) break;
    }
    td_buffer_free(&reader.window);
    return td_done(rc);
}

/* A call that takes most of a gap is open in its middle. A step says nothing of what was slow. */
static bool is_to_blame(const td_idle_gap *row, const td_host_event *call) {
    if (row->cause != slow_dispatch) return call->id == row->blamed.id;
    int64_t start = row->gap.start, end = row->gap.next.start;
    return call->type->kind != TD_STEP && is_most_of(td_overlap_ns(call, start, end), end - start);
}

static void describe_call(td_idle_gap *row, td_host_call *innermost) {
    td_host_call *call = innermost;
    while (call && !is_to_blame(row, &call->event))
        call = td_caller_of(call);
    if (!call) return;
    row->blamed = call->event;
    row->origin = call->origin;
    while (call && call->event.type->kind == TD_API)
        call = td_caller_of(call);
    for (; call && call->event.type->kind == TD_OP; call = td_caller_of(call))
        row->op = call->event.type->name;
}

static int describe_gaps(search *self) {
    td_idle_gap row;
    int rc;
    while ((rc = td_sorter_next(&self->judged, &row)) == SQLITE_ROW) {
        td_host_call *call = NULL;
        rc = row.thread ? td_call_tree_at(&self->idle->tree, row.thread, row.time, &call)
                        : SQLITE_DONE;
        if (rc == SQLITE_ROW) describe_call(&row, call);
        if (rc == SQLITE_ROW || rc == SQLITE_DONE) rc = td_sorter_add(&self->idle->gaps, &row);
        if (rc != SQLITE_OK) return rc;
    }
    return td_done(rc);
}

static int read_recording(td_idle *idle) {
    td_error *err = idle->recordings.db->err;
    search self = {
        .idle = idle,
        .gaps = td_sorter_make(sizeof(td_gap), gaps_by_link, TD_WALK_BUDGET, err),
        .launches = td_sorter_make(sizeof(launch), launches_by_link, TD_WALK_BUDGET, err),
        .launched_gaps = {.budget = TD_WALK_BUDGET / 2, .err = err},
        .judged = td_sorter_make(sizeof(td_idle_gap), by_time_in_tree, TD_WALK_BUDGET, err),
    };
    int rc = td_each_gap(&idle->recordings, add_gap, &self);
    if (rc == SQLITE_OK && self.has_gaps)
        rc = td_each_host_event(&idle->recordings, add_event, &self);
    if (rc == SQLITE_OK) rc = find_launches(&self);
    td_sorter_free(&self.gaps);
    td_sorter_free(&self.launches);
    if (rc == SQLITE_OK) rc = judge_gaps(&self);
    td_spool_free(&self.launched_gaps);
    for (int i = 0; i < TD_ACTIVITIES; i++)
        td_pauses_free(&self.pauses[i]);
    if (rc == SQLITE_OK) rc = describe_gaps(&self);
    td_sorter_free(&self.judged);
    return rc;
}

td_idle td_idle_make(td_db *db, const td_scope *scope) {
    return (td_idle){
        td_recordings_make(db, scope), td_call_tree_make(db->err),
        td_sorter_make(sizeof(td_idle_gap), by_device_and_start, TD_WALK_BUDGET, db->err)};
}

int td_idle_next(td_idle *idle, td_idle_gap *gap) {
    int rc;
    while ((rc = td_sorter_next(&idle->gaps, gap)) == SQLITE_DONE) {
        td_sorter_free(&idle->gaps);
        td_call_tree_free(&idle->tree);
        rc = td_recordings_next(&idle->recordings);
        if (rc != SQLITE_ROW) break;
        rc = read_recording(idle);
        if (rc != SQLITE_OK) break;
    }
    return rc;
}

void td_idle_free(td_idle *idle) {
    td_sorter_free(&idle->gaps);
    td_call_tree_free(&idle->tree);
    td_recordings_free(&idle->recordings);
}
