#include "loaders/formats/dump_layout.h"

#include "loaders/base/folder.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"

/* The proc<pid> folders of a step are numbered by pid, after its highest rank<N>. */
static int rank_process(td_text step_folder, td_job *job) {
    td_folder folder;
    td_error unlisted; /* a folder that cannot be listed has no others to count */
    int rc = td_folder_list(&folder, step_folder, &unlisted);
    int64_t earlier_processes = 0;
    for (size_t i = 0; i < folder.count; i++) {
        td_text name = td_text_of(folder.names[i]);
        int64_t number;
        if (td_numbered_name(name, "rank", &number) && number >= job->rank) job->rank = number + 1;
        if (td_numbered_name(name, "proc", &number) && number < job->process_id)
            earlier_processes++;
    }
    job->rank += earlier_processes;
    td_folder_free(&folder);
    return rc == SQLITE_NOMEM ? rc : SQLITE_OK;
}

int td_dump_locate(td_text path, const td_options *options, td_job *job) {
    td_text process = td_path_name(path, 1);
    td_text step_folder = td_text_starts_with(process, "step") ? process : td_path_name(path, 2);
    job->step = 0;
    if (!td_numbered_name(step_folder, "step", &job->step) &&
        td_text_starts_with(step_folder, "step"))
        job->doubt = "its folder is not called step<N>, so it is taken for step 0";
    job->first_step = job->step;
    job->origin = path;

    job->rank = options->as_rank;
    if (td_numbered_name(process, "proc", &job->process_id))
        return rank_process(td_path_folder(td_path_folder(path)), job);
    bool has_rank = td_numbered_name(process, "rank", &job->rank) ||
                    td_numbered_name(process, "rank_", &job->rank);
    if (!has_rank && td_text_starts_with(process, "rank") && !td_text_is(process, "rank"))
        job->doubt = "its folder is not called rank<N>, so its rank is taken to be unknown";
    return SQLITE_OK;
}
