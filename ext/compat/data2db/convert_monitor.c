/* data2db for monitor v1. The files are read twice: the number of a micro-step depends on how
 * many every earlier step has, on any rank. */
#include "ext/compat/data2db/conversion.h"
#include "ext/compat/data2db/lenient_monitor.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/monitor/monitor_layout.h"
#include "loaders/store/derive/overview.h"

#include <stdlib.h>

typedef struct step {
    int64_t number, width, base;
} step;

typedef struct converter {
    td_conversion *run;
    td_output *output;
    int metric; /* of the current file */
    bool has_rows[TD_DATA2DB_METRICS];
    td_statistic_set statistics[TD_DATA2DB_METRICS];
    td_map steps;
    td_extent extent;
} converter;

static int find(td_conversion *run, const char *name, td_jobs *jobs) {
    int64_t rank;
    int64_t started;
    if (!td_monitor_folder_parse(td_text_of(name), &rank, &started)) return SQLITE_OK;
    td_buffer path = {0};
    td_folder folder;
    int rc = td_conversion_list(run, name, &path, &folder);
    size_t folder_size = path.size;
    for (size_t i = 0; rc == SQLITE_OK && i < folder.count; i++) {
        td_file file = {0};
        if (td_data2db_metric_of(folder.names[i]) == TD_NO_DATA2DB_METRIC) continue;
        path.size = folder_size;
        td_buffer_add_string(&path, folder.names[i]);
        rc = td_buffer_string(&path) ? td_jobs_find_file(jobs, path.data, &file) : SQLITE_NOMEM;
        if (!file.path) continue;
        td_job job;
        rc = td_jobs_make(jobs, &td_lenient_monitor_format, &file, 1, &job);
        if (rc == SQLITE_OK) rc = td_monitor_locate(td_text_of(file.path), &run->options, &job);
        if (rc == SQLITE_OK) rc = td_jobs_add(jobs, &job);
    }
    td_folder_free(&folder);
    td_buffer_free(&path);
    return rc;
}

static const td_job *latest_start(const td_job *first, const td_job *end) {
    const td_job *latest = first;
    for (const td_job *job = first; job < end && job->rank == first->rank; job++) {
        bool are_timed = job->started != TD_NO_INT && latest->started != TD_NO_INT;
        if (!are_timed || td_started_later(job->started, latest->started)) latest = job;
    }
    return latest;
}

/* data2db uses one folder of a rank, whichever is listed last. We take the latest. */
static int keep_one_start(td_conversion *run, td_jobs *jobs) {
    td_job chosen = {.rank = TD_NO_INT};
    size_t kept = 0;
    int rc = SQLITE_OK;
    for (td_job *job = jobs->items, *end = job + jobs->count; rc == SQLITE_OK && job < end; job++) {
        if (job->rank != chosen.rank) chosen = *latest_start(job, end);
        if (td_text_equal(job->origin, chosen.origin)) {
            jobs->items[kept++] = *job;
            continue;
        }
        const char *folder = td_arena_copy(&jobs->arena, job->origin);
        td_error_set(run->host->err, TD_NO_OFFSET,
                     "skipped: data2db takes one folder a rank, here %.*s",
                     TD_QUOTE(td_path_name(chosen.origin, 0)));
        rc = folder ? td_conversion_warn(run, folder, TD_WARN_SKIPPED) : SQLITE_NOMEM;
    }
    jobs->count = kept;
    return rc;
}

static int count_job(void *context, const td_job *job) {
    converter *self = context;
    self->metric = td_data2db_metric_of(td_job_path(job));
    self->extent.max_rank = job->rank;
    return td_lenient_monitor_statistics(td_job_path(job), &self->statistics[self->metric],
                                         self->run->host->err);
}

static int count_row(void *context, td_row *row) {
    converter *self = context;
    step *seen = td_map_put(&self->steps, TD_KEY(row->step), sizeof *seen);
    if (!seen) return SQLITE_NOMEM;
    seen->number = row->step;
    if (row->target.micro_step >= seen->width) seen->width = row->target.micro_step + 1;
    self->has_rows[self->metric] = true;
    return SQLITE_OK;
}

static int compare_steps(const void *a, const void *b) {
    return td_compare_ints((*(step *const *)a)->number, (*(step *const *)b)->number);
}

static int number_steps(converter *self) {
    size_t count = self->steps.count;
    if (count == 0) return SQLITE_OK;
    step **steps = calloc(count, sizeof(step *));
    if (!steps) return SQLITE_NOMEM;
    for (size_t i = 0; i < count; i++)
        steps[i] = i == 0 ? td_map_first(&self->steps) : td_map_next(steps[i - 1]);
    qsort(steps, count, sizeof(step *), compare_steps);

    int64_t total = 0;
    for (size_t i = 0; i < count && total < TD_INT_LIMIT; i++) {
        steps[i]->base = total;
        total += steps[i]->width;
    }
    self->extent.min_step = self->run->micro_step ? 0 : steps[0]->number;
    self->extent.max_step = self->run->micro_step ? total - 1 : steps[count - 1]->number;
    free(steps);
    if (total < TD_INT_LIMIT) return SQLITE_OK;
    return td_fail(self->run->host->err, SQLITE_ERROR,
                   "%s: there are too many micro-steps to number", self->run->data);
}

static int convert_row(void *context, td_row *row) {
    converter *self = context;
    if (self->run->micro_step) {
        const step *seen = td_map_find(&self->steps, TD_KEY(row->step));
        /* A running job has added it since the first pass. */
        if (!seen || row->target.micro_step >= seen->width) return SQLITE_OK;
        row->step = seen->base + row->target.micro_step;
        row->target.micro_step = 0;
    }
    return td_output_add_named(self->output, row);
}

static int open_output(converter *self, const char *path) {
    td_statistic_set statistics = 0;
    for (int metric = 0; metric < TD_DATA2DB_METRICS; metric++)
        statistics |= self->statistics[metric];
    td_output *output = self->output;
    int rc = td_output_open(output, path, TD_MONITOR_OUTPUT, statistics, self->run->host->err);
    if (rc == SQLITE_OK) rc = td_output_set_extent(output, self->extent);
    for (int metric = 0; rc == SQLITE_OK && metric < TD_DATA2DB_METRICS; metric++) {
        int64_t id;
        const char *name = td_data2db_metrics[metric];
        rc = td_overview_set_metric(&output->db, name, self->statistics[metric]);
        if (rc == SQLITE_OK && self->has_rows[metric])
            rc = td_targets_metric_id(&output->targets, td_text_of(name), &id);
    }
    return rc;
}

static int convert(td_conversion *run, td_jobs *jobs, const char *path, td_output *output) {
    converter self = {.run = run, .output = output};
    td_jobs_sort(jobs);
    int rc = keep_one_start(run, jobs);
    if (rc == SQLITE_OK)
        rc = td_conversion_read(run, jobs, &(td_row_visitor){count_job, count_row, &self, true});
    if (rc == SQLITE_OK) rc = number_steps(&self);
    if (rc == SQLITE_OK) rc = open_output(&self, path);
    if (rc == SQLITE_OK)
        rc = td_conversion_read(run, jobs, &(td_row_visitor){NULL, convert_row, &self, false});
    td_map_free(&self.steps);
    return rc;
}

const td_converter td_monitor_converter = {"monitor", "monitor_data.trend.db", find, convert};
