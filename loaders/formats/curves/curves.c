/* Which files hold curves. They may have almost any name, so one whose name allows it is read up to
 * its first value. */
#include "loaders/base/path.h"
#include "loaders/formats/curves/file_names.h"
#include "loaders/formats/curves/readers.h"
#include "loaders/formats/format.h"
#include "loaders/formats/monitor/monitor_layout.h"

static int probe(const td_candidate *file, bool is_unasked, td_curve_reader *read) {
    int rc = td_curve_probe(file->stored_path, is_unasked, read);
    if (rc == SQLITE_NOMEM) *file->rc = rc;
    return rc;
}

static bool has_values(const td_candidate *file, bool is_unasked, td_curve_reader *read) {
    return probe(file, is_unasked, read) == TD_CURVE_FOUND;
}

static bool is_named(const td_candidate *file) {
    return file->head.data && file->stored_path;
}

static bool is_regular(const td_candidate *file) {
    td_file measured;
    return td_file_measure(file->stored_path, &measured) && measured.bytes > 0;
}

static int locate(td_text path, const td_options *options, td_job *job) {
    job->rank = td_curve_rank_of(path, options);
    return SQLITE_OK;
}

static int load_with(td_task *task, td_curve_reader *read) {
    return td_curve_load(task, td_curve_rank_of(td_text_of(td_job_path(task->job)), task->options),
                         read);
}

/* Event files */

static bool is_event_file(td_text path) {
    return TD_NAME_FITS(path, "*tfevents*", "*summary.[0-9]*_MS");
}

static bool matches_event_file(const td_candidate *file) {
    return is_named(file) && (is_event_file(file->path) || td_text_has(file->head, "brain.Event:"));
}

/* A damaged one is taken too, so that its load tells of it. */
static bool recognizes_event_file(const td_candidate *file) {
    if (!is_event_file(file->path) || !is_regular(file)) return false;
    int rc = probe(file, true, td_read_event_file);
    return rc == TD_CURVE_FOUND || rc == TD_DAMAGED;
}

static int load_event_file(td_task *task) {
    return load_with(task, td_read_event_file);
}

static bool recognizes_monitor(const td_candidate *file) {
    int64_t rank;
    int64_t started;
    return td_monitor_folder_parse(td_path_name(file->path, 1), &rank, &started) &&
           recognizes_event_file(file);
}

static bool matches_monitor(const td_candidate *file) {
    return is_named(file) && recognizes_monitor(file);
}

const td_format td_monitor_events_format = {.name = "monitor-tensorboard",
                                            .family = "monitor",
                                            .matches = matches_monitor,
                                            .recognizes = recognizes_monitor,
                                            .locate = td_monitor_locate,
                                            .load = load_event_file,
                                            .is_addition = true};

const td_format td_event_file_format = {.name = "tensorboard",
                                        .family = "curves",
                                        .matches = matches_event_file,
                                        .recognizes = recognizes_event_file,
                                        .locate = locate,
                                        .load = load_event_file,
                                        .is_addition = true};

/* trainer_state.json */

static bool matches_state(const td_candidate *file) {
    return is_named(file) && td_text_starts_with(file->head, "{") &&
           td_text_has(file->head, "\"log_history\"");
}

static bool recognizes_state(const td_candidate *file) {
    return TD_NAME_FITS(file->path, "trainer_state*.json") && is_regular(file) &&
           has_values(file, false, td_read_trainer_state);
}

static int load_state(td_task *task) {
    return load_with(task, td_read_trainer_state);
}

const td_format td_trainer_state_format = {.name = "trainer-state",
                                           .family = "curves",
                                           .matches = matches_state,
                                           .recognizes = recognizes_state,
                                           .locate = locate,
                                           .load = load_state,
                                           .is_addition = true};

/* Tables. Their rows may have a rank, so they have no `locate`. */

static bool is_log_name(td_text path) {
    return TD_NAME_FITS(path, "*.log", "*.log.[0-9]*", "*.out", "*.err", "*.txt", "*.o[0-9]*",
                        "*.e[0-9]*", "*stdout", "*stderr", "log", "*[_-]log", "log.[0-9]*",
                        "output");
}

static bool matches_json_lines(const td_candidate *file) {
    return is_named(file) && has_values(file, false, td_read_json_lines);
}

static bool recognizes_json_lines(const td_candidate *file) {
    bool may_be = TD_NAME_FITS(file->path, "*.jsonl", "*.ndjson", "*metrics*.json", "*log*.json") ||
                  is_log_name(file->path);
    return may_be && is_regular(file) && has_values(file, true, td_read_json_lines);
}

static int load_json_lines(td_task *task) {
    return load_with(task, td_read_json_lines);
}

const td_format td_json_lines_format = {.name = "curves-jsonl",
                                        .family = "curves",
                                        .matches = matches_json_lines,
                                        .recognizes = recognizes_json_lines,
                                        .load = load_json_lines,
                                        .is_addition = true};

static bool matches_table(const td_candidate *file) {
    return is_named(file) && has_values(file, false, td_read_curve_table);
}

static bool recognizes_table(const td_candidate *file) {
    return TD_NAME_FITS(file->path, "*.csv", "*.tsv") && is_regular(file) &&
           has_values(file, true, td_read_curve_table);
}

static int load_table(td_task *task) {
    return load_with(task, td_read_curve_table);
}

const td_format td_curve_table_format = {.name = "curves-csv",
                                         .family = "curves",
                                         .matches = matches_table,
                                         .recognizes = recognizes_table,
                                         .load = load_table,
                                         .is_addition = true};

/* Logs */

static bool matches_log(const td_candidate *file) {
    return is_named(file) && has_values(file, false, td_read_log);
}

static bool recognizes_log(const td_candidate *file) {
    return is_log_name(file->path) && is_regular(file) && has_values(file, true, td_read_log);
}

static int load_log(td_task *task) {
    return load_with(task, td_read_log);
}

const td_format td_log_format = {.name = "log",
                                 .family = "curves",
                                 .matches = matches_log,
                                 .recognizes = recognizes_log,
                                 .locate = locate,
                                 .load = load_log,
                                 .is_addition = true};
