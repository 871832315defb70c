#include "ext/compat/data2db/conversion.h"

#include <sys/stat.h>

static int visit_batch(const td_batch *batch, const td_row_visitor *visitor) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < batch->row_count; i++) {
        td_row row = td_unpack_row(&batch->rows[i]);
        rc = visitor->visit(visitor->context, &row);
    }
    return rc;
}

static int read_job(td_conversion *run, const td_job *job, td_pipeline *pipeline,
                    const td_row_visitor *visitor) {
    td_batch *batch = NULL;
    td_report *report = NULL;
    int rc = visitor->begin_job ? visitor->begin_job(visitor->context, job) : SQLITE_OK;
    while (rc == SQLITE_OK && (rc = td_pipeline_next(pipeline, &batch, &report)) == SQLITE_ROW) {
        rc = visit_batch(batch, visitor);
        td_batch_free(batch);
    }
    if (rc != SQLITE_DONE || !report) return rc;
    if (td_report_has(report, TD_WARN_REFUSED))
        return td_fail(run->host->err, SQLITE_ERROR, "%s",
                       report->warnings[TD_WARN_REFUSED].message);

    static const td_warning_kind reported[] = {TD_WARN_CUT, TD_WARN_NO_LINE_END, TD_WARN_EMPTY,
                                               TD_WARN_SKIPPED};
    rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && !visitor->is_quiet && i < TD_COUNT(reported); i++)
        if (td_report_has(report, reported[i]))
            rc = td_summary_warn(&run->summary, td_job_path(job), reported[i],
                                 &report->warnings[reported[i]]);
    return rc;
}

int td_conversion_read(td_conversion *run, const td_jobs *jobs, const td_row_visitor *visitor) {
    td_pipeline *pipeline = NULL;
    int rc = td_pipeline_start(jobs, &run->options, run->host, run->progress, &pipeline);
    for (size_t i = 0; rc == SQLITE_OK && i < jobs->count; i++)
        rc = read_job(run, &jobs->items[i], pipeline, visitor);
    td_pipeline_stop(pipeline);
    return rc;
}

int td_conversion_warn(td_conversion *run, const char *path, td_warning_kind kind) {
    td_error *cause = run->host->err;
    td_error_name_file(cause, path);
    return td_summary_warn(&run->summary, path, kind,
                           &(td_warning){1, cause->offset, cause->message});
}

int td_conversion_list(td_conversion *run, const char *name, td_buffer *path, td_folder *folder) {
    struct stat status;
    *folder = (td_folder){0};
    td_buffer_add_string(path, run->data);
    td_buffer_add_char(path, '/');
    td_buffer_add_string(path, name);
    td_buffer_add_char(path, '/');
    if (!td_buffer_string(path)) return SQLITE_NOMEM;
    if (stat(path->data, &status) != 0) return SQLITE_OK;
    int rc = td_folder_list(folder, td_buffer_text(path), run->host->err);
    if (rc == TD_UNREADABLE) td_error_name_file(run->host->err, path->data);
    return rc;
}
