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

static int sweep(td_recordings *recordings, td_sorter *tasks, td_gap_visitor *visit,
                 void *context) {
    td_device_task last = {.end = TD_NO_INT}; /* the one that ends last so far */
    td_device_task task;
    int64_t latest_step = TD_NO_STEP;
    int rc;
    while ((rc = td_sorter_next(tasks, &task)) == SQLITE_ROW) {
        bool is_first = last.end == TD_NO_INT || task.device != last.device;
        rc = is_first ? SQLITE_OK : skips_steps(recordings, latest_step, task.step, &is_first);
        td_gap gap = {is_first || last.end > task.start ? task.start : last.end, last.stream, task};
        if (rc == SQLITE_OK && (gap.start < task.start || task.kind == TD_COPY))
            rc = visit(context, &gap);
        if (rc != SQLITE_OK) return rc;
        if (is_first || task.step > latest_step) latest_step = task.step;
        if (task.device != last.device || task.end > last.end) last = task;
    }
    return td_done(rc);
}

int td_each_gap(td_recordings *recordings, td_gap_visitor *visit, void *context) {
    td_sorter tasks = td_sorter_make(sizeof(td_device_task), by_device_and_start, TD_WALK_BUDGET,
                                     recordings->db->err);
    int rc = td_each_device_task(recordings, add_task, &tasks);
    if (rc == SQLITE_OK) rc = sweep(recordings, &tasks, visit, context);
    td_sorter_free(&tasks);
    return rc;
}
