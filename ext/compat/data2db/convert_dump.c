/* data2db for dumps. The ordinary loader reads the files; its rows are then chosen and named as
 * data2db would, damage to names included. */
#include "ext/compat/data2db/conversion.h"
#include "ext/compat/data2db/placement.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/dump/dump.h"
#include "loaders/names/dump_key.h"
#include "loaders/store/derive/overview.h"

#include <stdlib.h>

/* In the order of their ids. */
enum { FORWARD, BACKWARD, RECOMPUTE, PARAMETERS_GRAD, METRICS, NO_METRIC = METRICS };

static const struct {
    const char *name;
    const char *lists[4]; /* the members of an entry whose elements it takes */
} metrics[METRICS] = {
    {"forward", {"input_args", "output", "parameters"}},
    {"backward", {"input", "output"}},
    {"recompute", {"input_args", "output", "parameters"}},
    {"parameters_grad", {"parameters_grad"}},
};

typedef struct converter {
    td_conversion *run;
    td_output *output;
    td_jobs *jobs;
    td_placement placement;
    int64_t step, base,
        width; /* the true step, its first step in the output, and how many it has */
    td_renamer renamer;
    td_buffer name;
    td_batch *held[METRICS]; /* the rows of a file: its new targets get their ids by metric */
} converter;

static int add_process(td_conversion *run, const char *path, td_jobs *jobs) {
    td_file file;
    int64_t number;
    int rc = td_jobs_find_beside(jobs, td_text_of(path), td_text_of("dump.json"), &file);
    if (rc != SQLITE_OK || !file.path) return rc;
    td_text process = td_path_name(td_text_of(path), 1);
    if (!td_numbered_name(process, "rank", &number) &&
        !td_numbered_name(process, "proc", &number)) {
        td_error_set(run->host->err, TD_NO_OFFSET,
                     "skipped: its folder is no rank<N> or proc<pid>");
        return td_conversion_warn(run, path, TD_WARN_SKIPPED);
    }
    td_job job;
    rc = td_jobs_make(jobs, &td_dump_format, &file, 1, &job);
    if (rc == SQLITE_OK) rc = td_dump_format.locate(td_text_of(file.path), &run->options, &job);
    return rc == SQLITE_OK ? td_jobs_add(jobs, &job) : rc;
}

static int find(td_conversion *run, const char *name, td_jobs *jobs) {
    int64_t step;
    if (!td_numbered_name(td_text_of(name), "step", &step)) return SQLITE_OK;
    td_buffer path = {0};
    td_folder folder;
    int rc = td_conversion_list(run, name, &path, &folder);
    size_t folder_size = path.size;
    for (size_t i = 0; rc == SQLITE_OK && i < folder.count; i++) {
        path.size = folder_size;
        td_buffer_add_string(&path, folder.names[i]);
        td_buffer_add_string(&path, "/dump.json");
        rc = td_buffer_string(&path) ? add_process(run, path.data, jobs) : SQLITE_NOMEM;
    }
    td_folder_free(&folder);
    td_buffer_free(&path);
    return rc;
}

static int read_placement(converter *self, const td_job *job) {
    td_file file;
    int rc = td_jobs_find_beside(self->jobs, td_text_of(td_job_path(job)),
                                 td_text_of("construct.json"), &file);
    if (rc != SQLITE_OK) return rc;
    const char *path = file.path;
    td_error *err = self->run->host->err;
    if (!path)
        return td_fail(err, TD_UNREADABLE,
                       "%s has no construct.json beside it; micro_step false does without",
                       td_job_path(job));
    td_placement_free(&self->placement);
    rc = td_placement_read(&self->placement, path, err);
    if (rc == TD_CUT) {
        rc = td_conversion_warn(self->run, path, TD_WARN_CUT);
    } else if (rc == TD_DAMAGED || rc == TD_UNREADABLE) {
        td_error_name_file(err, path);
        td_error_set(err, err->offset, "%s; micro_step false does without this file", err->message);
    }
    return rc;
}

static int write_held(converter *self) {
    int rc = SQLITE_OK;
    for (int metric = 0; metric < METRICS; metric++) {
        td_batch *held = self->held[metric];
        for (size_t i = 0; rc == SQLITE_OK && held && i < held->row_count; i++) {
            td_row row = td_unpack_row(&held->rows[i]);
            rc = td_output_add_named(self->output, &row);
        }
        td_batch_free(held);
        self->held[metric] = NULL;
    }
    return rc;
}

static int hold(converter *self, int metric, const td_row *row) {
    enum { MOST_BYTES = 16 << 20 };
    td_batch **held = &self->held[metric];
    if (!*held) *held = td_batch_new();
    int rc = *held ? td_batch_add_row(*held, row) : SQLITE_NOMEM;
    return rc == SQLITE_OK && td_batch_bytes(*held) > MOST_BYTES ? write_held(self) : rc;
}

static int begin_job(void *context, const td_job *job) {
    converter *self = context;
    if (job->step != self->step) {
        self->base = self->run->micro_step ? self->base + self->width : job->step;
        self->width = 1;
        self->step = job->step;
    }
    int rc = write_held(self);
    if (rc == SQLITE_OK && self->run->micro_step) rc = read_placement(self, job);
    if (self->placement.roots > self->width) self->width = self->placement.roots;
    return rc;
}

/* Finds the metric of `*key` and takes its word out, even from the start of a longer word. */
static int classify(td_renamer *renamer, td_text *key, int *metric) {
    static const struct {
        const char *inside, *at_end;
    } words[] = {[FORWARD] = {".forward.", ".forward"}, [BACKWARD] = {".backward.", ".backward"}};
    td_text nothing = td_text_of("");
    for (*metric = FORWARD; *metric <= BACKWARD; ++*metric) {
        td_text inside = td_text_of(words[*metric].inside);
        if (!td_text_find(*key, inside) && !td_text_ends_with(*key, words[*metric].at_end))
            continue;
        int rc = td_rename(renamer, key, inside, td_text_of("."));
        return rc == SQLITE_OK ? td_rename(renamer, key, td_text_of(words[*metric].at_end), nothing)
                               : rc;
    }
    *metric = PARAMETERS_GRAD;
    if (td_text_ends_with(*key, "parameters_grad"))
        return td_rename(renamer, key, td_text_of(".parameters_grad"), nothing);
    td_text_take_last(key, '.');
    if (!td_text_cut_suffix(key, ".parameters_grad")) *metric = NO_METRIC;
    return SQLITE_OK;
}

static int convert_row(void *context, td_row *row) {
    converter *self = context;
    if (!row->placing.list) return SQLITE_OK;
    td_text key = {row->item.name.data, row->placing.key_size};
    td_text suffix = td_text_between(td_text_end(key), td_text_end(row->item.name));
    int64_t root;
    int metric = NO_METRIC;
    int rc = td_placement_find(&self->placement, &key, &root);
    if (rc != SQLITE_OK || !key.data) return rc;
    rc = td_mapping_apply(&self->run->options.mapping, &self->renamer, &key);
    if (rc == SQLITE_OK) rc = classify(&self->renamer, &key, &metric);
    if (rc != SQLITE_OK || metric == NO_METRIC) return rc;
    if (metric == FORWARD && td_text_is(row->metric.name, "recompute")) metric = RECOMPUTE;
    if (!td_text_is_among(td_text_of(row->placing.list), metrics[metric].lists)) return SQLITE_OK;

    int64_t call = td_cut_call_number(&key);
    self->name.size = 0;
    td_buffer_add(&self->name, key);
    td_buffer_add(&self->name, suffix);
    row->target = (td_target){.name = td_buffer_text(&self->name), .micro_step = call};
    row->metric.name = td_text_of(metrics[metric].name);
    row->step = self->base + root;
    row->item = (td_item){.position = TD_NO_INT};
    return self->name.failed ? SQLITE_NOMEM : hold(self, metric, row);
}

static int compare_jobs(const void *a, const void *b) {
    const td_job *left = a;
    const td_job *right = b;
    if (left->step != right->step) return td_compare_ints(left->step, right->step);
    if (left->rank != right->rank) return td_compare_ints(left->rank, right->rank);
    return strcmp(td_job_path(left), td_job_path(right));
}

static int describe(const converter *self, const td_jobs *jobs) {
    td_extent extent = {.min_step = self->run->micro_step ? 0 : jobs->items[0].step,
                        .max_step = self->base + self->width - 1};
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].rank > extent.max_rank) extent.max_rank = jobs->items[i].rank;
    int rc = td_output_set_extent(self->output, extent);
    for (int metric = 0; rc == SQLITE_OK && metric < METRICS; metric++)
        rc = td_overview_set_metric(&self->output->db, metrics[metric].name, TD_DUMP_SET);
    return rc;
}

static int convert(td_conversion *run, td_jobs *jobs, const char *path, td_output *output) {
    converter self = {.run = run, .output = output, .jobs = jobs, .step = TD_NO_INT};
    qsort(jobs->items, jobs->count, sizeof *jobs->items, compare_jobs);
    int rc = td_output_open(output, path, TD_DUMP_OUTPUT, TD_DUMP_SET, run->host->err);
    for (int metric = 0; rc == SQLITE_OK && metric < METRICS; metric++) {
        int64_t id;
        rc = td_targets_metric_id(&output->targets, td_text_of(metrics[metric].name), &id);
    }
    if (rc == SQLITE_OK)
        rc = td_conversion_read(run, jobs,
                                &(td_row_visitor){begin_job, convert_row, .context = &self});
    if (rc == SQLITE_OK) rc = write_held(&self);
    if (rc == SQLITE_OK) rc = describe(&self, jobs);
    for (int metric = 0; metric < METRICS; metric++)
        td_batch_free(self.held[metric]);
    td_placement_free(&self.placement);
    td_renamer_free(&self.renamer);
    td_buffer_free(&self.name);
    return rc;
}

const td_converter td_dump_converter = {"dump", "dump_data.trend.db", find, convert};
