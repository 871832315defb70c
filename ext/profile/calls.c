#include "ext/profile/calls.h"

#include "loaders/base/spill_map.h"

typedef struct charge {
    int64_t launcher_id, stream, start, end;
} charge;

/* A task is charged to the operator that launched it. One that has none, such as a kernel of Triton
 * or of a CUDA graph, is charged to the runtime's call. */
typedef struct reader {
    td_call_tree *tree;
    td_sorter by_operator;
    charge next;
    td_spill_map by_link;
    bool has_links;
} reader;

static int by_launcher(const void *first, const void *second) {
    const charge *a = first, *b = second;
    if (a->launcher_id != b->launcher_id) return TD_COMPARE(a->launcher_id, b->launcher_id);
    return a->stream != b->stream ? TD_COMPARE(a->stream, b->stream)
                                  : TD_COMPARE(a->start, b->start);
}

/* Adds what is charged to `link` to `*ns`. */
static int add_linked(reader *self, int64_t link, int64_t *ns) {
    td_field charged;
    int rc = td_spill_map_get(&self->by_link, TD_KEY(link), &charged, 1);
    if (rc != SQLITE_ROW) return td_done(rc);
    *ns += charged.integer;
    return SQLITE_OK;
}

static int charge_task(void *context, const td_device_task *task) {
    reader *self = context;
    int64_t ns = task->end - task->start;
    if (task->launcher_id != TD_NO_INT)
        return td_sorter_add(&self->by_operator,
                             &(charge){task->launcher_id, task->stream, task->start, task->end});
    if (task->link == TD_NO_INT) return SQLITE_OK;
    self->has_links = true;
    int rc = add_linked(self, task->link, &ns);
    if (rc != SQLITE_OK) return rc;
    return td_spill_map_put(&self->by_link, TD_KEY(task->link), TD_TUPLE(td_int(ns)));
}

/* Two calls may have the same link, and only the first is charged. */
static int take_linked(reader *self, int64_t link, int64_t *ns) {
    int rc = add_linked(self, link, ns);
    if (rc != SQLITE_OK || *ns == 0) return rc;
    return td_spill_map_put(&self->by_link, TD_KEY(link), TD_TUPLE(td_int(0)));
}

/* Adds the time of the operator's tasks to `*ns`. Newer GPUs start a kernel before the last one of
 * its stream has ended, and let it wait. That overlap counts once. */
static int add_launched(reader *self, int64_t id, int64_t *ns) {
    charge last = {.end = TD_NO_INT};
    while (self->next.launcher_id <= id) {
        charge task = self->next;
        if (task.stream == last.stream && task.start < last.end) task.start = last.end;
        if (task.launcher_id == id && task.start < task.end) {
            *ns += task.end - task.start;
            last = task;
        }
        int rc = td_sorter_next(&self->by_operator, &self->next);
        if (rc == SQLITE_DONE) self->next.launcher_id = INT64_MAX;
        if (rc != SQLITE_ROW) return td_done(rc);
    }
    return SQLITE_OK;
}

static int add_event(void *context, const td_host_event *event, td_text args) {
    reader *self = context;
    int64_t ns = 0;
    int rc = SQLITE_OK;
    if (self->has_links && event->type->kind == TD_API)
        rc = take_linked(self, td_launch_link(args), &ns);
    if (rc == SQLITE_OK) rc = add_launched(self, event->id, &ns);
    return rc == SQLITE_OK ? td_call_tree_add(self->tree, event, args, ns) : rc;
}

static int read_recording(td_calls *calls) {
    td_error *err = calls->recordings.db->err;
    reader self = {
        .tree = &calls->tree,
        .by_operator = td_sorter_make(sizeof(charge), by_launcher, TD_WALK_BUDGET, err),
        .next = {.launcher_id = TD_NO_INT},
        .by_link = td_spill_map_make(TD_WALK_BUDGET, err),
    };
    int rc = td_each_device_task(&calls->recordings, charge_task, &self);
    if (rc == SQLITE_OK) rc = td_each_host_event(&calls->recordings, add_event, &self);
    td_sorter_free(&self.by_operator);
    td_spill_map_free(&self.by_link);
    return rc;
}

td_calls td_calls_make(td_db *db, const td_scope *scope) {
    return (td_calls){td_recordings_make(db, scope), td_call_tree_make(db->err)};
}

int td_calls_next(td_calls *calls, td_host_call **call) {
    for (;;) {
        int rc = td_call_tree_next(&calls->tree, call);
        if (rc == SQLITE_ROW) {
            if (td_ranges_contain(&calls->recordings.scope->steps, (*call)->event.step)) return rc;
            continue;
        }
        if (rc != SQLITE_DONE) return rc;
        td_call_tree_free(&calls->tree);
        rc = td_recordings_next(&calls->recordings);
        if (rc != SQLITE_ROW) return rc;
        rc = read_recording(calls);
        if (rc != SQLITE_OK) return rc;
    }
}

void td_calls_free(td_calls *calls) {
    td_call_tree_free(&calls->tree);
    td_recordings_free(&calls->recordings);
}
