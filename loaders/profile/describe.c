#include "loaders/profile/describe.h"

#include "loaders/base/path.h"
#include "loaders/read/json/json_write.h"

#include <stdlib.h>

/* The profilers' handlers write <worker>.<time>.pt.trace.json and <worker>_<time>_ascend_pt, and by
 * default the worker is <host>_<pid>. */
static td_text worker_of(const td_job *job) {
    td_text name = td_path_name(td_path_unpacked(td_text_of(td_job_path(job))), 0);
    char separator = '.';
    if (td_text_cut_suffix(&name, "_ascend_pt") || td_text_cut_suffix(&name, "_ascend_ms"))
        separator = '_';
    else if (!td_text_cut_suffix(&name, ".pt.trace.json"))
        return td_text_of("");
    bool has_time = td_text_is_digits(td_text_take_last(&name, separator));
    return has_time && name.data ? name : td_text_of("");
}

/* A pid alone is weak evidence, since a container gives each run the same. Steps that go on show
 * one run; without them the folder must be the same too, so its hash is part of the name. That goes
 * into the details of the source, so that a later load can add further cycles. */
static int name_process(td_task *task, const td_process *host) {
    td_text worker = worker_of(task->job);
    td_text pid = host && td_text_is_digits(host->id) ? host->id : td_text_of("");
    if (worker.size + pid.size == 0) return SQLITE_OK;
    char *process = task->profile.process;
    td_text folder = td_path_folder(td_text_of(td_job_path(task->job)));
    unsigned long long place = task->profile.has_steps ? 0 : td_hash(folder);
    sqlite3_snprintf(sizeof task->profile.process, process, "%llx:%.*s:%.*s", place, TD_QUOTE(pid),
                     TD_QUOTE(worker));
    td_buffer details = {0};
    td_json_write_string_member(&details, "process", process);
    td_json_end_object(&details);
    if (td_buffer_string(&details)) task->reports[TD_MAIN_FILE].details = strdup(details.data);
    td_buffer_free(&details);
    return task->reports[TD_MAIN_FILE].details ? SQLITE_OK : SQLITE_NOMEM;
}

static bool is_in_range(int64_t time, int64_t base) {
    const int64_t limit = INT64_C(1) << 62;
    return time < limit && llabs(time + base) < limit;
}

int td_describe_profile(const td_links *links) {
    const td_profile *profile = links->profile;
    td_task *task = profile->task;
    td_profile_extent extent = {{0, -1}, {TD_NO_STEP, TD_NO_STEP}};
    if (is_in_range(links->earliest, profile->base_ns) &&
        is_in_range(links->latest, profile->base_ns))
        extent.time =
            (td_range){links->earliest + profile->base_ns, links->latest + profile->base_ns};
    bool has_steps = links->last_step > TD_NO_STEP;
    if (has_steps)
        extent.steps = (td_range){links->first_step + task->job->step_offset,
                                  links->last_step + task->job->step_offset};
    task->profile = (td_profile_info){extent, has_steps, profile->is_only_marks, .process = ""};
    bool is_placed = has_steps && profile->rank != TD_NO_INT;
    return is_placed ? SQLITE_OK : name_process(task, links->host);
}
