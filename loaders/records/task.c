#include "loaders/records/task.h"

#include "loaders/base/heap.h"

enum { BATCH_BYTES = 2 << 20, VOCABULARY_BYTES = 12 << 20, RECORDS_PER_SIZE_CHECK = 16 };

int td_task_ship(td_task *task) {
    td_batch *batch = task->batch;
    task->batch = NULL;
    batch->profile = task->profile;
    if (td_vocabulary_bytes(*task->vocabulary) > VOCABULARY_BYTES) {
        td_vocabulary_release(*task->vocabulary);
        *task->vocabulary = NULL;
    }
    return task->ship(task->receiver, batch);
}

bool td_task_has_huge_text(const td_task *task) {
    return task->batch && task->batch->symbol_bytes > TD_HUGE_BYTES;
}

static int begin_batch(td_task *task) {
    td_vocabulary **vocabulary = task->vocabulary;
    if (!*vocabulary) *vocabulary = td_vocabulary_new();
    task->batch = *vocabulary ? td_batch_new_with(*vocabulary) : NULL;
    return task->batch ? SQLITE_OK : SQLITE_NOMEM;
}

/* Its texts are measured each time, since one record may bring megabytes of them. */
static bool is_full(const td_batch *batch, bool measures_all) {
    size_t bytes = measures_all ? td_batch_bytes(batch) : batch->symbol_bytes + batch->arena.bytes;
    return bytes > BATCH_BYTES;
}

/* Counts a record, and sees to a batch with room for it. */
static int make_room(td_task *task) {
    bool checks_size = task->records++ % RECORDS_PER_SIZE_CHECK == 0;
    if (task->batch && is_full(task->batch, checks_size)) {
        int rc = td_task_ship(task);
        if (rc != SQLITE_OK) return rc;
    }
    return task->batch ? SQLITE_OK : begin_batch(task);
}

void td_task_leave_out(td_task *task) {
    task->reports[TD_MAIN_FILE].left_out++;
}

static bool passes(td_task *task, int64_t rank, int64_t step) {
    if (td_job_keeps(task->job, rank, step)) return true;
    td_task_leave_out(task);
    return false;
}

int td_task_add_row(td_task *task, const td_row *row) {
    if (!passes(task, row->rank, row->step)) return SQLITE_OK;
    int rc = make_room(task);
    return rc == SQLITE_OK ? td_batch_add_row(task->batch, row) : rc;
}

int td_task_add_entry(td_task *task, const td_entry *entry) {
    if (!passes(task, entry->rank, entry->step)) return SQLITE_OK;
    int rc = make_room(task);
    return rc == SQLITE_OK ? td_batch_add_entry(task->batch, entry) : rc;
}

int td_task_add_fact(td_task *task, td_table_id table, int64_t rank, int64_t step,
                     td_tuple columns) {
    if (td_tables[table].role == TD_BY_STEP) {
        if (!td_tables[table].has_step) step = TD_NO_STEP;
        if (!passes(task, rank, step)) return SQLITE_OK;
    }
    int rc = make_room(task);
    if (rc != SQLITE_OK) return rc;
    return td_batch_add_fact(task->batch, table, rank, step, columns);
}

int td_task_mark_nested(td_task *task, int64_t index) {
    return td_map_put(&task->batch->nested, TD_KEY(index), 0) ? SQLITE_OK : SQLITE_NOMEM;
}

int td_task_note(td_task *task, int file, td_warning_kind kind) {
    if (task->job->is_optional && kind < TD_FAULTS) kind = TD_WARN_SKIPPED;
    return td_report_warn(&task->reports[file], task->job->files[file].path, kind, task->err);
}

int td_task_note_repairs(td_task *task, td_repair_kind repair, int64_t offset, int64_t count) {
    td_warning_kind kind = (td_warning_kind)(TD_WARN_REPAIRED + (int)repair);
    td_warning *warning = &task->reports[task->file].warnings[kind];
    int64_t total = warning->count + count;
    int rc = SQLITE_OK;
    if (warning->count == 0)
        rc = td_task_warn(task, kind, offset, "the JSON needs a repair: %s",
                          td_repair_describe(repair));
    if (rc == SQLITE_OK && warning->message) warning->count = total;
    return rc;
}

int td_task_settle(td_task *task, int file, int rc) {
    if (rc == TD_CUT) return td_task_note(task, file, TD_WARN_CUT);
    if (rc != TD_DAMAGED && rc != TD_UNREADABLE) return rc;
    td_report_free(&task->reports[file]); /* its other troubles no longer matter */
    task->reports[file].is_refused = true;
    task->reports[file].is_unreadable = rc == TD_UNREADABLE;
    return td_task_note(task, file, TD_WARN_REFUSED);
}

static bool is_unexplained_empty(const td_task *task) {
    const td_report *report = &task->reports[TD_MAIN_FILE];
    for (td_warning_kind kind = 0; kind < TD_WARNING_KINDS; kind++)
        if (td_report_has(report, kind)) return false;
    return task->records == 0 && report->left_out == 0;
}

int td_task_finish(td_task *task, int rc) {
    rc = td_task_settle(task, TD_MAIN_FILE, rc);
    if (rc == SQLITE_OK && is_unexplained_empty(task))
        rc = td_task_warn(task, TD_WARN_EMPTY, TD_NO_OFFSET, "it is empty: it holds no records");

    if (rc == SQLITE_OK && task->job->doubt)
        rc = td_task_warn(task, TD_WARN_UNSURE_PLACE, TD_NO_OFFSET, "%s", task->job->doubt);

    bool is_refused = task->reports[TD_MAIN_FILE].is_refused;
    if (rc == SQLITE_OK && task->batch && !is_refused) {
        task->batch->is_final = true;
        return td_task_ship(task);
    }
    td_batch_free(task->batch);
    task->batch = NULL;
    return rc;
}
