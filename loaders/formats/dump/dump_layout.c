#include "loaders/formats/dump/dump_layout.h"

#include "loaders/base/folder.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/verl.h"

#include <stdlib.h>

/* The processes that wrote into the folder of one step. */
typedef struct processes {
    td_text folder;
    int64_t next_rank; /* after the highest rank<N> */
    int64_t *pids;
    size_t count, capacity;
} processes;

/* Graph mode has a name of its own for a process without a rank. */
static bool parse_process(td_text name, int64_t *pid) {
    return td_numbered_name(name, "proc", pid) || td_numbered_name(name, "pid", pid);
}

static int list_processes(processes *step, td_text path) {
    td_folder folder;
    td_error unlisted; /* a folder that cannot be listed has no others to count */
    int rc = td_folder_list(&folder, path, &unlisted);
    *step = (processes){path, .pids = step->pids, .capacity = step->capacity};
    if (!TD_RESERVE(step->pids, step->capacity, folder.count)) rc = SQLITE_NOMEM;
    for (size_t i = 0; rc != SQLITE_NOMEM && i < folder.count; i++) {
        td_text name = td_text_of(folder.names[i]);
        int64_t number;
        if (td_numbered_name(name, "rank", &number) && number >= step->next_rank)
            step->next_rank = number + 1;
        if (parse_process(name, &number)) step->pids[step->count++] = number;
    }
    td_folder_free(&folder);
    return rc == SQLITE_NOMEM ? rc : SQLITE_OK;
}

int td_dump_rank_processes(td_jobs *jobs) {
    processes step = {0};
    int rc = SQLITE_OK;
    for (size_t n = 0; rc == SQLITE_OK && n < jobs->count; n++) {
        td_job *job = &jobs->items[n];
        if (job->process_id == TD_NO_INT) continue;
        td_text folder = td_path_folder(td_path_folder(td_text_of(td_job_path(job))));
        if (!step.folder.data || !td_text_equal(folder, step.folder))
            rc = list_processes(&step, folder);
        if (job->rank < step.next_rank) job->rank = step.next_rank;
        for (size_t i = 0; i < step.count; i++)
            job->rank += step.pids[i] < job->process_id;
    }
    free(step.pids);
    return rc;
}

static bool begins_like(td_text name, const char *word) {
    return name.size >= strlen(word) && td_text_is_nocase((td_text){name.data, strlen(word)}, word);
}

/* For a dump whose folder gives no step. NULL if nothing suggests that it has one. */
static const char *why_step_is_unsure(td_text path, td_text step_folder) {
    int64_t step;
    if (begins_like(step_folder, "step"))
        return "its folder is not called step<N>, so it is taken for step 0";
    if (td_numbered_name(td_path_name(path, 3), "step", &step))
        return "it lies too far below its folder step<N>, so it is taken for step 0";
    return NULL;
}

bool td_dump_is_place_name(td_text name) {
    int64_t number;
    return td_numbered_name(name, "step", &number) || td_numbered_name(name, "rank", &number) ||
           td_numbered_name(name, "rank_", &number) || td_numbered_name(name, "step_", &number);
}

int td_dump_locate(td_text path, const td_options *options, td_job *job) {
    td_text process = td_path_name(path, 1);
    td_text step_folder = begins_like(process, "step") ? process : td_path_name(path, 2);
    job->step = 0;
    if (!td_numbered_name(step_folder, "step", &job->step))
        job->doubt = why_step_is_unsure(path, step_folder);
    job->origin = path;
    int rc = job->doubt ? SQLITE_OK : td_verl_locate_stage(path, job);
    if (rc != SQLITE_OK) return rc;
    job->first_step = job->step;

    job->rank = options->as_rank;
    if (parse_process(process, &job->process_id)) return SQLITE_OK;
    bool has_rank = td_numbered_name(process, "rank", &job->rank) ||
                    td_numbered_name(process, "rank_", &job->rank);
    if (!has_rank && begins_like(process, "rank") && !td_text_is(process, "rank"))
        job->doubt = "its folder is not called rank<N>, so its rank is taken to be unknown";
    return SQLITE_OK;
}
