/* Objects that have a step: one on each line of JSON Lines, or the entries of log_history in
 * trainer_state.json. Each number in one is a value, and nested names are joined with dots. */
#include "loaders/base/db.h"
#include "loaders/base/number.h"
#include "loaders/formats/curves/file_names.h"
#include "loaders/formats/curves/readers.h"
#include "loaders/read/json/json.h"

typedef struct entry {
    td_curve *curve;
    int64_t default_rank;
    const td_json_value *step;
    td_buffer name;
    bool is_telling; /* a name is known from training */
} entry;

typedef int value_visitor(entry *object, double value);

/* Writers of strict JSON put NaN and the infinities in quotes. */
static bool read_number(const td_json_value *member, double *value) {
    if (member->type == TD_JSON_STRING)
        return td_parse_double(member->text, value) && !isfinite(*value);
    return (member->type == TD_JSON_NUMBER || member->type == TD_JSON_BOOL) &&
           td_parse_statistic(member->text, value);
}

/* The parser limits the depth. */
static int each_value(entry *object, const td_json_value *parent, value_visitor *visit) {
    size_t parent_size = object->name.size;
    TD_JSON_EACH (member, parent) {
        double value;
        int rc = SQLITE_OK;
        object->name.size = parent_size;
        td_buffer_add(&object->name, member->key);
        if (member->type == TD_JSON_OBJECT) {
            td_buffer_add_char(&object->name, '.');
            rc = each_value(object, member, visit);
        } else if (member != object->step && !object->name.failed && read_number(member, &value)) {
            rc = visit(object, value);
        }
        if (rc != SQLITE_OK) return rc;
    }
    object->name.size = parent_size;
    return td_buffer_status(&object->name);
}

static int judge_value(entry *object, double value) {
    (void)value;
    object->is_telling |= td_meaning_of(td_buffer_text(&object->name)) != TD_MEANS_NOTHING;
    return SQLITE_OK;
}

static int note_value(entry *object, double value) {
    (void)value;
    return td_curve_note_series(object->curve, td_buffer_text(&object->name));
}

static int add_value(entry *object, double value) {
    return td_curve_add(object->curve, td_curve_value_of(td_buffer_text(&object->name), value));
}

static bool has_only_numbers(const td_json_value *record) {
    for (const td_json_value *value = record; value < record + record->span; value++)
        if (value->type == TD_JSON_STRING || value->type == TD_JSON_ARRAY) return false;
    return true;
}

/* An object without a step, such as the settings of the run, is no entry. */
static int read_entry(entry *object, const td_json_value *record, int64_t offset) {
    td_curve *curve = object->curve;
    object->step = NULL;
    for (const char *const *name = td_step_names; *name && !object->step; name++)
        object->step = td_json_member(record, *name);
    if (!td_parse_int(td_json_text(object->step), &curve->step))
        return td_curve_warn(curve, TD_WARN_SKIPPED, offset,
                             "an entry has no step, and is left out");
    if (!td_parse_digits(td_json_text(td_json_member(record, "rank")), &curve->rank))
        curve->rank = object->default_rank;

    /* Many files have a step. One that merely lies in a folder must look like curves too. */
    int rc = curve->is_unasked ? each_value(object, record, judge_value) : SQLITE_OK;
    if (curve->is_unasked && !object->is_telling && !has_only_numbers(record)) return rc;
    if (rc == SQLITE_OK) rc = each_value(object, record, note_value);
    return rc == SQLITE_OK ? each_value(object, record, add_value) : rc;
}

static entry make_entry(td_curve *curve) {
    return (entry){curve, curve->rank,
                   .is_telling = td_is_named_for_curves(td_text_of(curve->path))};
}

/* JSON Lines */

typedef struct lines_file {
    entry object;
    td_input input;
    td_json_parser parser;
    td_buffer line; /* with the padding that the parser needs */
} lines_file;

/* A writer that was killed leaves half a line, and the next one goes on after it. So a line that is
 * not JSON is left out, and the others are kept. */
static int read_line(lines_file *file, td_text line, bool has_end) {
    static const char padding[TD_INPUT_PADDING];
    td_curve *curve = file->object.curve;
    int64_t offset = td_input_offset(&file->input, line.data);
    file->line.size = 0;
    td_buffer_add(&file->line, line);
    td_buffer_add_bytes(&file->line, padding, sizeof padding);
    if (file->line.failed) return SQLITE_NOMEM;

    const char *end = file->line.data + line.size;
    const char *at = td_json_skip_space(file->line.data);
    if (at == end) return SQLITE_OK;
    td_json_parser_reset(&file->parser, end);
    at = td_json_parse_value(&file->parser, at, TD_NO_TEXT);
    if (at && td_json_skip_space(at) == end)
        return read_entry(&file->object, file->parser.values, offset);
    if (!at && file->parser.failure == SQLITE_NOMEM) return SQLITE_NOMEM;
    if (!has_end) return td_fail_at(curve->err, TD_CUT, offset, "the file ends within this line");
    if (!curve->task) return TD_DAMAGED;
    return td_task_warn(curve->task, TD_WARN_DAMAGED_RECORD, offset,
                        "a line is left out: it is not JSON");
}

static int read_lines(lines_file *file) {
    enum { PROBE_LINES = 100 };
    td_curve *curve = file->object.curve;
    td_input *input = &file->input;
    int rc = SQLITE_OK;
    for (int64_t count = 0; rc == SQLITE_OK && (curve->task || count < PROBE_LINES); count++) {
        curve->resume_from = td_input_offset(input, input->at);
        char *end = memchr(input->at, '\n', td_input_window(input).size);
        if (!end && !input->is_last) {
            rc = td_input_more(input, curve->err);
            continue;
        }
        if (!end) break;
        rc = read_line(file, td_text_between(input->at, end), true);
        input->at = end + 1;
    }
    if (rc != SQLITE_OK || !input->is_last) return rc;

    /* A last line that lacks only its end is whole. */
    rc = read_line(file, td_input_window(input), false);
    if (rc == SQLITE_OK) curve->resume_from = td_input_offset(input, input->end);
    if (rc == TD_CUT && td_curve_is_followed(curve)) return SQLITE_OK;
    return rc == SQLITE_OK ? td_input_check_end(input, curve->err) : rc;
}

int td_read_json_lines(td_curve *curve) {
    lines_file file = {.object = make_entry(curve)};
    curve->evaluation = td_evaluation_of(td_text_of(curve->path));
    int rc = td_input_open(&file.input, curve->path, curve->meter, curve->err);
    if (rc == SQLITE_OK) rc = td_curve_skip_loaded(curve, &file.input);
    if (rc == SQLITE_OK) rc = read_lines(&file);
    td_json_parser_free(&file.parser);
    td_buffer_free(&file.line);
    td_buffer_free(&file.object.name);
    td_input_close(&file.input);
    return rc;
}

/* trainer_state.json */

static int read_history(entry *object, td_json *json) {
    const td_json_value *record;
    int rc = td_json_enter_array(json, "log_history");
    while (rc == SQLITE_OK && (rc = td_json_next_element(json, &record)) == SQLITE_ROW)
        rc = read_entry(object, record, json->record_offset);
    return td_done(rc);
}

int td_read_trainer_state(td_curve *curve) {
    entry object = make_entry(curve);
    td_json json;
    const td_json_value *member;
    curve->started = td_text_of(""); /* the copy in each checkpoint is of the same start */
    int rc = td_json_open(&json, curve->path, curve->meter, curve->err);
    if (rc == SQLITE_OK) rc = td_json_enter_object(&json, "the trainer's state");
    while (rc == SQLITE_OK &&
           (rc = td_json_next_member_except(&json, "log_history", &member)) == SQLITE_ROW)
        rc = member ? SQLITE_OK : read_history(&object, &json);
    td_json_close(&json);
    td_buffer_free(&object.name);
    return td_done(rc);
}
