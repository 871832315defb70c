/* The scalars of a TensorBoard event file, or of a MindSpore summary, which is built the same way.
 * A damaged record is left out, and the others are kept. */
#include "loaders/base/db.h"
#include "loaders/base/folder.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/curves/file_names.h"
#include "loaders/formats/curves/monitor_events.h"
#include "loaders/formats/curves/readers.h"
#include "loaders/read/protobuf.h"
#include "loaders/read/tfrecord.h"

/* The numbers of the fields, by message. */
enum { EVENT_STEP = 2, EVENT_SUMMARY = 5, EVENT_SESSION_LOG = 7 };
enum { SESSION_STATUS = 1, STATUS_START = 1 };
enum { SUMMARY_VALUE = 1 };
enum { VALUE_TAG = 1, VALUE_SIMPLE = 2, VALUE_MINDSPORE = 3, VALUE_TENSOR = 8, VALUE_METADATA = 9 };
enum { METADATA_PLUGIN = 1, PLUGIN_NAME = 1 };
enum { TENSOR_DTYPE = 1, TENSOR_CONTENT = 4, TENSOR_FLOATS = 5, TENSOR_DOUBLES = 6 };
enum { DTYPE_FLOAT = 1, DTYPE_DOUBLE = 2 };

enum { MOST_FOREIGN_TAGS = 100000 };

/* The result for a record that has the right checksum, and yet is no protobuf. */
enum { MALFORMED = SQLITE_PROTOCOL };

typedef struct event_file {
    td_curve *curve;
    td_text path;
    td_tfrecord record;
    td_map foreign_tags; /* the hashes of those that belong to another plugin */
    td_monitor_step monitor;
    int64_t monitor_offset; /* of the first record of the monitor's step; 0 if there is none */
} event_file;

static td_text find_bytes(td_text message, uint64_t number) {
    td_proto_field field;
    while (td_proto_next(&message, &field))
        if (td_proto_is(&field, number, TD_WIRE_BYTES)) return field.bytes;
    return TD_NO_TEXT;
}

static bool read_tensor(td_text tensor, double *value) {
    size_t size = 0;
    td_text elements = TD_NO_TEXT;
    td_proto_field field;
    while (td_proto_next(&tensor, &field)) {
        if (field.number == TENSOR_DTYPE && field.integer == DTYPE_FLOAT) size = sizeof(float);
        if (field.number == TENSOR_DTYPE && field.integer == DTYPE_DOUBLE) size = sizeof(double);
        if (field.number >= TENSOR_CONTENT && field.number <= TENSOR_DOUBLES)
            elements = field.bytes;
    }
    return elements.size == size && td_proto_real(elements, value);
}

/* Only a tag's first value need name its plugin. */
static int check_plugin(event_file *file, td_text tag, td_text metadata, bool *is_scalar) {
    td_text plugin = find_bytes(find_bytes(metadata, METADATA_PLUGIN), PLUGIN_NAME);
    uint64_t hash = td_hash(tag);
    *is_scalar = plugin.data ? td_text_is(plugin, "scalars")
                             : !td_map_find(&file->foreign_tags, TD_KEY(hash));
    if (*is_scalar || file->foreign_tags.count >= MOST_FOREIGN_TAGS) return SQLITE_OK;
    return td_map_put(&file->foreign_tags, TD_KEY(hash), 0) ? SQLITE_OK : SQLITE_NOMEM;
}

static bool is_by_samples(td_text tag) {
    return td_text_ends_with(tag, " vs samples") || td_text_ends_with(tag, " vs tokens");
}

/* MindFormers has Megatron's tags but for `loss`, and its time is in milliseconds. */
static bool is_in_milliseconds(const td_curve *curve, td_text name) {
    return td_text_is(name, "iteration-time") && td_curve_has(curve, "loss vs samples") &&
           !td_curve_has(curve, "lm loss");
}

static int add_scalar(event_file *file, td_text tag, int64_t step, double number) {
    td_curve *curve = file->curve;
    td_curve_value value = td_curve_value_of(tag, number);

    /* Such a series repeats the plain one before it, and is kept under that one's step. */
    if (is_by_samples(tag)) {
        curve->step = curve->progress.last_step;
        value.samples = step;
        return td_curve_add(curve, value);
    }
    curve->step = curve->progress.last_step = step;
    value.has_meaning = is_in_milliseconds(curve, value.name);
    value.meaning = TD_MEANS_STEP_TIME_MS;
    int rc = td_curve_note_series(curve, value.name);
    return rc == SQLITE_OK ? td_curve_add(curve, value) : rc;
}

static int add_value(event_file *file, td_text tag, int64_t step, double number) {
    td_monitor_tag monitored;
    if (!td_monitor_tag_parse(tag, file->path, &monitored))
        return add_scalar(file, tag, step, number);
    if (file->monitor_offset == 0 || step != file->monitor.step)
        file->monitor_offset = file->record.offset;
    file->curve->step = step;
    return td_monitor_step_add(&file->monitor, file->curve, monitored, number);
}

static int read_value(event_file *file, td_text message, int64_t step) {
    td_text tag = td_text_of("");
    td_text tensor = TD_NO_TEXT;
    td_text metadata = TD_NO_TEXT;
    double number = 0;
    bool is_scalar = false;
    td_proto_field field;
    while (td_proto_next(&message, &field)) {
        if (td_proto_is(&field, VALUE_TAG, TD_WIRE_BYTES)) tag = field.bytes;
        if (td_proto_is(&field, VALUE_TENSOR, TD_WIRE_BYTES)) tensor = field.bytes;
        if (td_proto_is(&field, VALUE_METADATA, TD_WIRE_BYTES)) metadata = field.bytes;
        if (td_proto_is(&field, VALUE_SIMPLE, TD_WIRE_FIXED32) ||
            td_proto_is(&field, VALUE_MINDSPORE, TD_WIRE_FIXED32))
            is_scalar = td_proto_real(field.bytes, &number);
    }
    if (message.size > 0) return MALFORMED;
    int rc = SQLITE_OK;
    if (read_tensor(tensor, &number)) rc = check_plugin(file, tag, metadata, &is_scalar);
    return rc == SQLITE_OK && is_scalar ? add_value(file, tag, step, number) : rc;
}

static int read_summary(event_file *file, td_text summary, int64_t step) {
    int rc = SQLITE_OK;
    td_proto_field field;
    while (rc == SQLITE_OK && td_proto_next(&summary, &field))
        if (td_proto_is(&field, SUMMARY_VALUE, TD_WIRE_BYTES))
            rc = read_value(file, field.bytes, step);
    return rc == SQLITE_OK && summary.size > 0 ? MALFORMED : rc;
}

static bool is_start(td_text session_log) {
    td_proto_field field;
    while (td_proto_next(&session_log, &field))
        if (td_proto_is(&field, SESSION_STATUS, TD_WIRE_VARINT))
            return field.integer == STATUS_START;
    return false;
}

static int read_event(event_file *file, td_text event) {
    int64_t step = 0;
    td_text summary = TD_NO_TEXT;
    bool starts = false;
    td_proto_field field;
    while (td_proto_next(&event, &field)) {
        if (td_proto_is(&field, EVENT_STEP, TD_WIRE_VARINT)) step = (int64_t)field.integer;
        if (td_proto_is(&field, EVENT_SUMMARY, TD_WIRE_BYTES)) summary = field.bytes;
        if (td_proto_is(&field, EVENT_SESSION_LOG, TD_WIRE_BYTES)) starts = is_start(field.bytes);
    }
    if (event.size > 0) return MALFORMED;
    if (step <= -TD_INT_LIMIT || step >= TD_INT_LIMIT)
        return td_curve_warn(file->curve, TD_WARN_SKIPPED, file->record.offset,
                             "a record is left out: its step, %lld, has more than 15 digits",
                             (long long)step);
    if (!starts) return read_summary(file, summary, step);
    file->curve->step = step;
    return td_curve_note_start(file->curve, step);
}

static int leave_out_record(event_file *file, const char *cause) {
    if (!file->curve->task) return TD_CURVE_FOUND; /* so that a load tells of it */
    return td_task_warn(file->curve->task, TD_WARN_DAMAGED_RECORD, file->record.offset,
                        "a record is left out: %s", cause);
}

static int read_records(event_file *file, td_input *input) {
    td_curve *curve = file->curve;
    int rc;
    while ((rc = td_tfrecord_next(input, &file->record, curve->err)) == SQLITE_ROW) {
        rc = file->record.is_sound ? read_event(file, file->record.data)
                                   : leave_out_record(file, "its data has the wrong checksum");
        if (rc == MALFORMED) rc = leave_out_record(file, "it is not a well-formed event");
        if (rc != SQLITE_OK || td_curve_gives_up(curve, file->record.offset)) return rc;
    }
    bool has_sound_start = file->record.offset > 0;
    if (rc == TD_DAMAGED && has_sound_start && curve->task)
        return td_task_warn(curve->task, TD_WARN_DAMAGED_RECORD, file->record.offset,
                            "%s, so nothing from here on is read", curve->err->message);
    if (rc == SQLITE_DONE || rc == TD_CUT) curve->resume_from = file->record.offset;
    return rc == TD_CUT && td_curve_is_followed(curve) ? SQLITE_OK : td_done(rc);
}

static int has_event_file(td_text folder, bool *has) {
    td_error ignored;
    td_folder listing;
    int rc = td_folder_list(&listing, folder, &ignored);
    for (size_t i = 0; rc == SQLITE_OK && i < listing.count; i++)
        *has |= strstr(listing.names[i], "tfevents") != NULL;
    td_folder_free(&listing);
    return rc == SQLITE_NOMEM ? rc : SQLITE_OK;
}

/* add_scalars makes a sub-folder of the run for each series, and Keras one for its validation. */
static int name_folder(event_file *file) {
    bool is_in_run = false;
    int rc = has_event_file(td_path_folder(td_path_folder(file->path)), &is_in_run);
    if (is_in_run) file->curve->sub_folder = td_path_name(file->path, 1);
    file->curve->evaluation = td_evaluation_of(file->path);
    return rc;
}

/* The name goes on with the time at which the file was begun. */
static td_text start_of(td_text path) {
    td_text name = td_path_name(path, 0);
    const char *mark = td_text_find(name, td_text_of("tfevents."));
    return mark ? td_text_between(mark, td_text_end(name)) : TD_NO_TEXT;
}

/* A monitor's last step may be half written, so a later load reads all of it again. */
static int end_monitor(event_file *file) {
    td_curve *curve = file->curve;
    if (file->monitor_offset == 0) return SQLITE_OK;
    bool is_plain = curve->progress.values == 0 && curve->resume_from != TD_NO_OFFSET;
    curve->resume_from = is_plain ? file->monitor_offset : TD_NO_OFFSET;
    curve->reread_step = file->monitor.step;
    return td_monitor_step_emit(&file->monitor, curve);
}

int td_read_event_file(td_curve *curve) {
    event_file file = {.curve = curve, .path = td_path_unpacked(td_text_of(curve->path))};
    td_input input;
    curve->started = start_of(file.path);
    int rc = td_input_open_bytes(&input, curve->path, curve->meter, curve->err);
    if (rc == SQLITE_OK && curve->task) rc = name_folder(&file);
    if (rc == SQLITE_OK) rc = td_curve_skip_loaded(curve, &input);
    if (rc == SQLITE_OK) rc = read_records(&file, &input);
    if (rc == SQLITE_OK || rc == TD_CUT) {
        int ended = end_monitor(&file);
        if (ended != SQLITE_OK) rc = ended;
    }
    td_monitor_step_free(&file.monitor);
    td_map_free(&file.foreign_tags);
    td_input_close(&input);
    return rc;
}
