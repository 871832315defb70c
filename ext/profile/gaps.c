#include "ext/profile/gaps.h"

#include "ext/profile/recordings.sql.h"
#include "loaders/base/sorter.h"

static int by_device_and_start(const void *first, const void *second) {
    const td_device_task *a = first, *b = second;
    if (a->device != b->device) return TD_COMPARE(a->device, b->device);
    return a->start != b->start ? TD_COMPARE(a->start, b->start) : TD_COMPARE(a->id, b->id);
}

static int add_task(void *tasks, const td_device_task *task) {
    return td_sorter_add(tasks, task);
}

/* A load may have left steps out. Nothing is known of the device in those. */
static int skips_steps(td_recordings *recordings, int64_t last, int64_t next, bool *skips) {
    *skips = false;
    if (last == TD_NO_STEP || next <= last + 1) return SQLITE_OK;
    int64_t found;
    int rc = td_db_select_int(
        recordings->db, has_step_sql,
        TD_TUPLE(td_int(recordings->first_id), td_int(recordings->rank), td_int(last + 1)), &found);
    *skips = found != 1;
    return rc;
}

/* A sweep over the tasks, by device and time. */
typedef struct sweep {
    td_recordings *recordings;
    td_gap_visitor *visit;
    void *context;
    bool has_begun;
    td_device_task last; /* the one that ends last so far */
    int64_t latest_step;
    td_gap held; /* until the work after it is known; it is empty before the first */
    int64_t busy_ns;
} sweep;

static int release_gap(sweep *self) {
    td_gap gap = self->held;
    gap.busy_ns = self->busy_ns;
    self->held = (td_gap){0};
    self->busy_ns = 0;
    return gap.start < gap.next.start ? self->visit(self->context, &gap) : SQLITE_OK;
}

static bool is_chosen(const sweep *self, const td_device_task *task) {
    return td_ranges_contain(&self->recordings->scope->steps, task->step);
}

/* The work of other steps fills gaps, but has none before or after it. */
static int pass_task(sweep *self, const td_device_task *task) {
    bool is_first = !self->has_begun || task->device != self->last.device;
    is_first |=
        task->start > self->last.end && !(is_chosen(self, &self->last) && is_chosen(self, task));
    int rc = SQLITE_OK;
    if (!is_first) rc = skips_steps(self->recordings, self->latest_step, task->step, &is_first);
    if (rc == SQLITE_OK && is_first) rc = release_gap(self);
    if (rc != SQLITE_OK) return rc;
    if (is_first) self->last = (td_device_task){.end = task->start};
    if (is_first || task->step > self->latest_step) self->latest_step = task->step;
    self->has_begun = true;

    int64_t busy_from = self->last.end;
    if (task->start > self->last.end) {
        if (self->held.start < self->held.next.start) rc = release_gap(self);
        self->held = (td_gap){self->last.end, self->last.stream, *task, 0};
        busy_from = task->start;
    } else if (task->kind == TD_COPY) {
        rc = self->visit(self->context, &(td_gap){.start = task->start, .next = *task});
    }
    if (task->end >= self->last.end) {
        if (is_chosen(self, task)) self->busy_ns += task->end - busy_from;
        self->last = *task;
    }
    return rc;
}

static int pass_tasks(sweep *self, td_sorter *tasks) {
    td_device_task task;
    int rc;
    while ((rc = td_sorter_next(tasks, &task)) == SQLITE_ROW) {
        rc = pass_task(self, &task);
        if (rc != SQLITE_OK) return rc;
    }
    return rc == SQLITE_DONE ? release_gap(self) : rc;
}

int td_each_gap(td_recordings *recordings, td_gap_visitor *visit, void *context) {
    td_sorter tasks = td_sorter_make(sizeof(td_device_task), by_device_and_start, TD_WALK_BUDGET,
                                     recordings->db->err);
    int rc = td_each_device_task(recordings, add_task, &tasks);
    if (rc == SQLITE_OK)
        rc = pass_tasks(&(sweep){.recordings = recordings, .visit = visit, .context = context},
                        &tasks);
    td_sorter_free(&tasks);
    return rc;
}
