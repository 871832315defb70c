/* The marks and ranges of trenddb's recorder, in <root>/<start>/step<first>.marks.json.
 * They are Chrome traces, but no profiles: their steps are the training's, any rank or step may
 * lack them, and they tell nothing of where the rest of the time went. */
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/format.h"
#include "loaders/formats/trace/trace.h"
#include "loaders/profile/load.h"

static bool parse_name(td_text path, int64_t *first_step) {
    td_text name = td_path_name(td_path_unpacked(path), 0);
    return td_text_cut_suffix(&name, ".marks.json") && td_numbered_name(name, "step", first_step);
}

static bool matches(const td_candidate *file) {
    int64_t first_step;
    return parse_name(file->path, &first_step);
}

/* All starts of a job have one origin, so the marks of steps that it ran twice are all kept. */
static int locate(td_text path, const td_options *options, td_job *job) {
    (void)options;
    parse_name(path, &job->first_step);
    job->origin = td_path_folder(td_path_folder(path));
    return SQLITE_OK;
}

static int read_marks(td_profile *profile, const char *path) {
    profile->is_only_marks = true;
    return td_trace_read(profile, path);
}

static td_profile_reader *choose(const td_job *job, int file) {
    (void)job, (void)file;
    return read_marks;
}

static int load(td_task *task) {
    return td_profile_load(task, choose);
}

const td_format td_marks_format = {
    .name = "marks",
    .family = "marks",
    .matches = matches,
    .locate = locate,
    .load = load,
};
