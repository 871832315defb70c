#include "loaders/load/discover.h"

#include "loaders/base/path.h"

static bool has_profile(const td_jobs *jobs) {
    for (size_t i = 0; i < jobs->count; i++)
        if (td_format_is_profile(jobs->items[i].format)) return true;
    return false;
}

/* Beside other data, some formats are only an addition to it. */
static void mark_optional(td_jobs *jobs) {
    bool has_other_data = false;
    for (size_t i = 0; i < jobs->count; i++)
        has_other_data |= !jobs->items[i].format->is_addition;
    for (td_job *job = jobs->items; job < jobs->items + jobs->count; job++)
        job->is_optional = has_other_data && job->format->is_addition && !job->is_named;
}

/* Returns whether to keep the job. If its path gives no rank or step, the loader filters its
 * records instead. */
static bool apply_options(td_job *job, const td_options *options, bool offsets_all) {
    job->is_profile = td_format_is_profile(job->format);
    if (offsets_all || job->is_profile) job->step_offset = options->step_offset;
    if (job->step != TD_NO_INT) job->step += job->step_offset;
    if (job->rank == TD_NO_INT) job->ranks = &options->ranks;
    if (job->step == TD_NO_INT) job->steps = &options->steps;
    return (job->rank == TD_NO_INT || td_ranges_contain(&options->ranks, job->rank)) &&
           (job->step == TD_NO_INT || td_ranges_contain(&options->steps, job->step));
}

/* Drops the jobs that the options exclude, and the second job of a file that two paths lead to. */
static int select_jobs(td_jobs *jobs, const td_options *options) {
    bool offsets_all = !has_profile(jobs);
    td_map seen = {0};
    size_t kept = 0;
    int rc = SQLITE_OK;
    for (td_job *job = jobs->items; rc == SQLITE_OK && job < jobs->items + jobs->count; job++) {
        td_text path = td_path_unpacked(td_text_of(td_job_path(job)));
        if (!apply_options(job, options, offsets_all) || td_map_find(&seen, path)) continue;
        if (options->more_paths.count > 0 && !td_map_put(&seen, path, 0)) rc = SQLITE_NOMEM;
        jobs->items[kept++] = *job;
    }
    jobs->count = kept;
    td_map_free(&seen);
    return rc;
}

int td_discover(td_discovery *discovery, const char *path) {
    const td_strings *more = &discovery->options->more_paths;
    int rc = td_format_check_wanted(discovery->formats, discovery->options->format, discovery->err);
    if (rc == SQLITE_OK) rc = td_search(discovery, path, 0);
    for (size_t i = 0; rc == SQLITE_OK && i < more->count; i++)
        rc = td_search(discovery, more->items[i], (int)i + 1);
    if (rc != SQLITE_OK || discovery->jobs.count == 0) return rc;
    for (td_format_list format = discovery->formats; rc == SQLITE_OK && *format; format++)
        if ((*format)->finish_search) rc = (*format)->finish_search(&discovery->jobs);
    if (rc != SQLITE_OK) return rc;
    mark_optional(&discovery->jobs);
    td_jobs_sort(&discovery->jobs);
    return select_jobs(&discovery->jobs, discovery->options);
}
