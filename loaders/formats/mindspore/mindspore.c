/* MindSpore's text timeline, output_timeline_data_<rank>.txt, in graph and PyNative mode. */
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/format.h"
#include "loaders/profile/load.h"

enum { MICROSECONDS = 3, MILLISECONDS = 6, START_TIME_FILE = 1 };

#define PREFIX "output_timeline_data_"
#define HEADER "op_name, stream_id,"

typedef struct timeline {
    td_profile *profile;
    td_input input;
    int64_t line, offset;
    int64_t step;
} timeline;

static bool matches(const td_candidate *file) {
    td_text name = td_path_name(file->path, 0);
    return (td_text_starts_with(name, PREFIX) && td_text_ends_with(name, ".txt")) ||
           td_text_starts_with(file->head, HEADER);
}

static td_text rank_suffix(td_text path) {
    td_text name = td_path_name(path, 0);
    return td_text_cut_prefix(&name, PREFIX) ? name : TD_NO_TEXT;
}

static int locate(td_text path, const td_options *options, td_job *job) {
    (void)options;
    td_text suffix = rank_suffix(path);
    td_parse_digits(td_text_take_first(&suffix, '.'), &job->rank);
    return SQLITE_OK;
}

static const char *name_companion(td_text path, int file, td_buffer *name) {
    if (file != START_TIME_FILE) return NULL;
    td_buffer_add_string(name, "start_time_");
    td_buffer_add(name, rank_suffix(path));
    return "start-time";
}

/* SQLITE_ROW or SQLITE_DONE. Every line ends with a line feed, so one without is cut. */
static int next_line(timeline *file, td_text *line) {
    td_input *input = &file->input;
    const char *end;
    while (!(end = memchr(input->at, '\n', (size_t)(input->end - input->at)))) {
        if (input->at == input->end && input->is_last && !input->is_cut) return SQLITE_DONE;
        int rc = td_input_more(input, file->profile->task->err);
        if (rc != SQLITE_OK) return rc;
    }
    *line = td_text_between(input->at, end);
    td_text_cut_suffix(line, "\r");
    file->line++;
    file->offset = td_input_offset(input, input->at);
    input->at += end + 1 - input->at;
    return SQLITE_ROW;
}

static int reject(const timeline *file, const char *expected) {
    return td_fail_at(file->profile->task->err, TD_DAMAGED, file->offset, "line %lld: expected %s",
                      (long long)file->line, expected);
}

/* "Default/network/Conv2D-op12" is of the type "Conv2D". */
static td_text op_type_of(td_text name) {
    td_text type = td_text_take_last(&name, '/');
    td_text rest = type;
    int64_t number;
    return td_numbered_name(td_text_take_last(&rest, '-'), "op", &number) && rest.data ? rest
                                                                                       : type;
}

/* A name may hold commas, and is never quoted. */
static int read_op(timeline *file, td_text line) {
    td_event op = td_event_make(TD_KERNEL);
    td_text dur = td_text_trim(td_text_take_last(&line, ','));
    td_text start = td_text_trim(td_text_take_last(&line, ','));
    td_text stream = td_text_trim(td_text_take_last(&line, ','));
    if (!line.data || td_text_utf8_prefix(line) < line.size || !td_parse_int(stream, &op.stream) ||
        !td_parse_scaled(start, MILLISECONDS, &op.start) ||
        !td_parse_scaled(dur, MILLISECONDS, &op.dur) || op.dur < 0)
        return reject(file, "a name, a stream, a start and a duration");
    op.name = line;
    op.op_type = op_type_of(line);
    if (td_text_is(op.op_type, "GetNext"))
        file->step = file->step == TD_NO_STEP ? 1 : file->step + 1;
    op.step = file->step;
    int rc = td_profile_lane(file->profile, td_text_of("MindSpore"), stream, &op.lane);
    return rc == SQLITE_OK ? td_profile_add(file->profile, &op) : rc;
}

static int read_timeline(td_profile *profile, const char *path) {
    timeline file = {.profile = profile, .step = TD_NO_STEP};
    td_text line = TD_NO_TEXT;
    int rc = td_input_open(&file.input, path, profile->task->meter, profile->task->err);
    while (rc == SQLITE_OK && (rc = next_line(&file, &line)) == SQLITE_ROW) {
        if (file.line == 1)
            rc = td_text_starts_with(line, "op_name,") ? SQLITE_OK : reject(&file, HEADER " ...");
        else
            rc = td_text_trim(line).size > 0 ? read_op(&file, line) : SQLITE_OK;
    }
    td_input_close(&file.input);
    return td_done(rc);
}

static bool read_labelled(td_text text, const char *label, int power, int64_t *value) {
    const char *found = td_text_find(text, td_text_of(label));
    if (!found) return false;
    td_text rest = td_text_between(found + strlen(label), td_text_end(text));
    td_text number = td_text_take_first(&rest, '\n');
    td_text_cut_suffix(&number, "\r");
    return td_parse_scaled(td_text_trim(number), power, value) && *value >= 0;
}

/* Both clocks at one moment. The device's is in microseconds, whatever its label says. */
static int read_start_time(td_profile *profile, const char *path) {
    td_input input;
    int64_t host;
    int64_t device;
    int rc = td_input_open(&input, path, profile->task->meter, profile->task->err);
    if (rc == SQLITE_OK) {
        td_text text = td_input_window(&input);
        if (read_labelled(text, "host_monotonic_raw_time(ns):", 0, &host) &&
            read_labelled(text, "device_start_time(ns):", MICROSECONDS, &device))
            profile->base_ns = host - device;
        else
            rc =
                td_fail(profile->task->err, TD_DAMAGED,
                        "expected the lines host_monotonic_raw_time(ns) and device_start_time(ns)");
    }
    td_input_close(&input);
    return rc;
}

static td_profile_reader *choose(const td_job *job, int file) {
    if (!job->files[file].path) return NULL;
    return file == START_TIME_FILE ? read_start_time : read_timeline;
}

static int load(td_task *task) {
    return td_profile_load(task, choose);
}

const td_format td_mindspore_format = {
    .name = "mindspore",
    .family = "profile",
    .matches = matches,
    .name_companion = name_companion,
    .locate = locate,
    .load = load,
};
