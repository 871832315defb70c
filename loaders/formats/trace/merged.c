#include "loaders/formats/trace/merged.h"

#include "loaders/base/path.h"
#include "loaders/formats/format.h"

static int warn_of_repeat(td_task *task) {
    return td_task_warn(task, TD_WARN_SKIPPED, TD_NO_OFFSET,
                        "it is taken for a merge of the traces beside it, and is left out; name it "
                        "by itself to load it");
}

static const td_format repeat_format = {
    .name = "trace", .family = "profile", .load = warn_of_repeat};

static td_text name_of(const td_job *job) {
    return td_path_name(td_path_unpacked(td_text_of(td_job_path(job))), 0);
}

static bool is_trace(const td_job *job) {
    return strcmp(job->format->name, repeat_format.name) == 0;
}

static bool is_called_merged(const td_job *job) {
    return td_text_starts_with(name_of(job), "merged");
}

/* SGLang merges <id>-TP-<N>.trace.json into merged-<id>.trace.json. Any other name says nothing of
 * its parts, and then it takes two traces to have been merged. */
static bool has_parts_beside(const td_jobs *jobs, const td_job *merged) {
    td_text folder = td_path_folder(td_text_of(td_job_path(merged)));
    td_text id = name_of(merged);
    bool has_id = td_text_cut_prefix(&id, "merged-") && td_text_cut_suffix(&id, ".trace.json");
    int parts = 0;
    for (const td_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (!is_trace(job) || is_called_merged(job) ||
            !td_text_equal(folder, td_path_folder(td_text_of(td_job_path(job)))))
            continue;
        if (has_id ? td_text_find(name_of(job), id) != NULL : ++parts == 2) return true;
    }
    return false;
}

int td_trace_leave_out_merged(td_jobs *jobs) {
    for (td_job *job = jobs->items; job < jobs->items + jobs->count; job++)
        if (is_trace(job) && is_called_merged(job) && has_parts_beside(jobs, job))
            job->format = &repeat_format;
    return SQLITE_OK;
}
