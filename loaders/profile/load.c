#include "loaders/profile/load.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/profile/classify.h"
#include "loaders/profile/emit.h"

/* In the layout of 2023, each device has a folder: device_<d>/timeline/<file>. */
static int64_t device_of(const char *path) {
    td_text folder = td_path_name(td_text_of(path), 2);
    int64_t device = TD_NO_INT;
    td_numbered_name(folder, "device_", &device);
    return device;
}

static int read_file(td_profile *profile, td_profile_reader *read) {
    td_task *task = profile->task;
    const char *path = task->job->files[task->file].path;
    int64_t size_before = td_spool_size(&profile->spool);
    profile->device = device_of(path);
    int rc = td_task_settle(task, task->file, read(profile, path));
    if (td_report_has(&task->reports[task->file], TD_WARN_REFUSED))
        td_spool_rewind(&profile->spool, size_before);
    return rc;
}

/* If every file with records was refused, so is the whole profile, and the rows of an earlier load
 * stay. */
static int refuse_if_nothing_left(td_profile *profile) {
    const td_task *task = profile->task;
    if (td_spool_size(&profile->spool) > 0) return SQLITE_OK;
    for (int file = TD_MAIN_FILE + 1; file < task->job->file_count; file++)
        if (td_report_has(&task->reports[file], TD_WARN_REFUSED))
            return td_fail(task->err, TD_DAMAGED, "none of its files could be loaded, such as %s",
                           task->reports[file].warnings[TD_WARN_REFUSED].message);
    return SQLITE_OK;
}

int td_profile_load(td_task *task, td_reader_choice *choose) {
    td_profile profile = {
        .task = task,
        .rank = task->job->rank,
        .spool = {.budget = task->memory / 4, .err = task->err},
        .ends = td_spill_map_make(task->memory / 8, task->err),
    };
    int rc = SQLITE_OK;
    for (; rc == SQLITE_OK && task->file < task->job->file_count; task->file++) {
        td_profile_reader *read = choose(task->job, task->file);
        if (read) rc = read_file(&profile, read);
    }
    task->file = TD_MAIN_FILE;
    td_classify_lanes(&profile.lanes);
    if (rc == SQLITE_OK) rc = refuse_if_nothing_left(&profile);
    if (rc == SQLITE_OK && !td_report_has(task->reports, TD_WARN_REFUSED)) rc = td_emit(&profile);

    td_spill_map_free(&profile.ends);
    td_spool_free(&profile.spool);
    td_lanes_free(&profile.lanes);
    return rc;
}
