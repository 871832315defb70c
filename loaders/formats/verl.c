#include "loaders/formats/verl.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"

#include <unistd.h>

enum { ENTRIES_PER_STAGE = 100000000 };

/* In the order in which a step runs them. The trainers and the workers have different names. */
static const char *const stages[] = {
    "rollout_generate", "generate_sequences",   "compute_rm_score",     "actor_compute_log_prob",
    "compute_log_prob", "ref_compute_log_prob", "compute_ref_log_prob", "compute_values",
    "critic_update",    "update_critic",        "actor_update",         "update_actor",
};

/* TD_COUNT(stages) for any other name. */
static size_t order_of(td_text stage) {
    size_t order = 0;
    while (order < TD_COUNT(stages) && !td_text_is(stage, stages[order]))
        order++;
    return order;
}

/* A folder with the steps 0, 1 and so on is an ordinary dump, perhaps of a run that was resumed
 * from a checkpoint called step_<N>. A stage that has no known name must hold only step 0. */
static int has_second_step(td_text folder, bool *found) {
    char *path = sqlite3_mprintf("%.*s/step1", (int)folder.size, folder.data);
    if (!path) return SQLITE_NOMEM;
    *found = access(path, F_OK) == 0;
    sqlite3_free(path);
    return SQLITE_OK;
}

int td_verl_locate_stage(td_text path, td_job *job) {
    td_text inner_step = td_path_folder(td_path_folder(path));
    td_text folder = td_path_folder(inner_step);
    td_text stage = td_path_name(folder, 0);
    int64_t step;
    int64_t inner;
    if (!td_numbered_name(td_path_name(folder, 1), "step_", &step) ||
        !td_numbered_name(td_path_name(inner_step, 0), "step", &inner) ||
        td_text_utf8_prefix(stage) < stage.size)
        return SQLITE_OK;

    size_t order = order_of(stage);
    if (order == TD_COUNT(stages)) {
        bool is_ordinary = inner > 0;
        int rc = is_ordinary ? SQLITE_OK : has_second_step(folder, &is_ordinary);
        if (rc != SQLITE_OK || is_ordinary) return rc;
    }
    job->step = step;
    job->stage = stage;
    job->first_seq = (int64_t)order * ENTRIES_PER_STAGE;
    job->origin = td_path_folder(folder);
    job->shares_steps = true;
    return SQLITE_OK;
}

void td_verl_join_roles(td_jobs *jobs) {
    for (size_t i = 0; i < jobs->count; i++) {
        td_job *job = &jobs->items[i];
        td_text folder = td_path_folder(td_text_of(td_job_path(job)));
        if (td_format_is_profile(job->format) &&
            order_of(td_path_name(folder, 0)) < TD_COUNT(stages))
            job->origin = td_path_folder(folder);
    }
}
