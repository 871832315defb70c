#include "loaders/read/json/json.h"

#include "loaders/base/heap.h"
#include "loaders/read/lenient/encoding.h"

#include <stdlib.h>

int td_json_open(td_json *json, const char *path, td_meter *meter, td_error *err) {
    *json = (td_json){.err = err};
    int rc = td_input_open(&json->input, path, meter, err);
    if (rc != SQLITE_OK || !td_encoding_is_unmarked_utf16(td_input_window(&json->input))) return rc;
    return td_json_reject(json, "it is UTF-16 without a byte-order mark; " TD_ENCODING_ADVICE);
}

void td_json_close(td_json *json) {
    td_input_close(&json->input);
    td_json_parser_free(&json->parser);
    td_buffer_free(&json->repair.sound);
}

static void advance(td_input *input, const char *place) {
    input->at += place - input->at;
}

/* Moves to the next byte that is not white space, or to the end of the file. */
static int skip_space(td_json *json) {
    td_input *input = &json->input;
    for (;;) {
        advance(input, td_json_skip_space(input->at));
        json->record_offset = td_input_offset(input, input->at);
        if (input->at < input->end || input->is_last) return SQLITE_OK;
        int rc = td_input_more(input, json->err);
        if (rc != SQLITE_OK) return rc;
    }
}

int td_json_peek(td_json *json, char *first) {
    int rc = skip_space(json);
    *first = *json->input.at;
    return rc;
}

static int enter(td_json *json, char opener, const char *what) {
    int rc = skip_space(json);
    if (rc != SQLITE_OK) return rc;
    if (json->input.at == json->input.end) return td_input_more(&json->input, json->err);
    if (*json->input.at != opener)
        return td_json_reject(json, "%s is not a JSON %s", what,
                              opener == '{' ? "object" : "array");
    json->input.at++;
    json->is_first = true;
    return SQLITE_OK;
}

int td_json_enter_object(td_json *json, const char *what) {
    return enter(json, '{', what);
}

int td_json_enter_array(td_json *json, const char *what) {
    return enter(json, '[', what);
}

/* One try at the next child, within `text`. `*value` is set to where its value begins. */
static inline const char *parse_child(td_json *json, td_text text, char closer, const char *large,
                                      const char **value) {
    td_json_parser *parser = &json->parser;
    td_text key = TD_NO_TEXT;
    td_json_parser_reset(parser, td_text_end(text));
    *value = td_json_parse_lead(parser, text.data, closer, json->is_first, &key, &json->is_closed);
    json->key = key;
    if (!*value || json->is_closed || (large && td_json_key_matches(key, large))) return *value;
    return td_json_parse_value(parser, *value, key);
}

static bool may_repair(const td_json *json) {
    return json->input.meter && json->input.meter->note_repairs;
}

/* A string or a number that is a record by itself can seem whole and not be: "a"b", or 3,5. */
static const char *check_what_follows(td_json *json, const char *end) {
    td_json_parser *parser = &json->parser;
    if (parser->count != 1 || !may_repair(json)) return end;
    const char *next = td_json_skip_space(end);
    bool is_at_edge = next + 1 >= json->input.end;
    if (*next == '}' || (is_at_edge ? json->input.is_last : *next == ',' && !td_is_digit(next[1])))
        return end;
    parser->failure = is_at_edge ? TD_CUT : TD_DAMAGED;
    parser->place = next;
    parser->problem = "expected , or }";
    return NULL;
}

static int note_repairs(const td_json *json) {
    int rc = SQLITE_OK;
    for (td_repair_kind kind = 0; rc == SQLITE_OK && kind < TD_REPAIR_KINDS; kind++) {
        const struct td_repair_tally *made = &json->repair.made[kind];
        if (made->count == 0) continue;
        int64_t offset = td_input_offset(&json->input, made->first);
        rc = json->input.meter->note_repairs(kind, offset, made->count);
    }
    return rc;
}

/* As parse_child, on a repaired copy of the window's start. */
static int parse_repaired(td_json *json, char closer, const char *large) {
    static const char padding[1 + TD_INPUT_PADDING] = " "; /* a space ends a number */
    td_json_repair *repair = &json->repair;
    td_damaged_record record = {td_input_window(&json->input), json->input.is_last, closer,
                                json->is_first, large};
    int rc = td_json_repair_record(repair, &record);
    if (rc != SQLITE_OK) return rc;

    size_t size = repair->sound.size;
    td_buffer_add_bytes(&repair->sound, padding, sizeof padding);
    if (repair->sound.failed) return SQLITE_NOMEM;
    const char *value;
    const char *end =
        parse_child(json, (td_text){repair->sound.data, size + 1}, closer, large, &value);
    if (end && end >= repair->sound.data + size) return note_repairs(json);
    return !end && json->parser.failure == SQLITE_NOMEM ? SQLITE_NOMEM : TD_DAMAGED;
}

/* After a failed parse: SQLITE_ROW if the child has been repaired and parsed, or SQLITE_OK if the
 * window has grown and it is worth another try. */
__attribute__((cold)) static int recover(td_json *json, char closer, const char *large) {
    const td_json_parser strict = json->parser;
    int rc = strict.failure;
    if (rc == TD_DAMAGED && may_repair(json)) rc = parse_repaired(json, closer, large);
    if (rc == SQLITE_OK) return SQLITE_ROW;
    if (rc == TD_CUT) return td_input_more(&json->input, json->err);
    if (rc == SQLITE_NOMEM) return rc;

    int64_t offset = td_input_offset(&json->input, strict.place);
    if (rc == SQLITE_TOOBIG)
        return td_fail_at(json->err, TD_DAMAGED, offset, "the JSON is beyond a limit: %s",
                          strict.problem);
    const char *doubt = json->repair.doubt;
    return td_fail_at(json->err, TD_DAMAGED, offset, "the JSON is damaged: %s%s%s", strict.problem,
                      doubt ? "; the record is not repaired, as " : "", doubt ? doubt : "");
}

__attribute__((cold)) static int check_strings(td_json *json, const td_json_value *record) {
    for (size_t i = 0; record && i < record->span; i++) {
        const td_json_value *value = record + i;
        if (value->key.size > TD_LONGEST_TEXT || value->text.size > TD_LONGEST_TEXT)
            return td_json_reject(json, "the JSON is beyond a limit: a string is longer than %d MB",
                                  TD_LONGEST_TEXT_MB);
    }
    return SQLITE_ROW;
}

static int next_child(td_json *json, char closer, const char *large, const td_json_value **child) {
    const char *value = NULL;
    const char *end = NULL;
    while (!end) {
        end = parse_child(json, td_input_window(&json->input), closer, large, &value);
        if (end && closer == '}') end = check_what_follows(json, end);
        int rc = end ? SQLITE_OK : recover(json, closer, large);
        if (rc == SQLITE_ROW) {
            value = json->repair.value;
            end = json->repair.end;
        } else if (rc != SQLITE_OK) {
            return rc;
        }
    }
    *child = json->parser.count > 0 ? json->parser.values : NULL;
    if (*child) json->record_offset = td_input_offset(&json->input, value);
    bool is_long = end - json->input.at > TD_LONGEST_TEXT;
    advance(&json->input, end);
    json->is_first = false;
    if (json->is_closed) return SQLITE_DONE;
    return is_long ? check_strings(json, *child) : SQLITE_ROW;
}

int td_json_next_element(td_json *json, const td_json_value **element) {
    return next_child(json, ']', NULL, element);
}

int td_json_next_member_except(td_json *json, const char *large, const td_json_value **member) {
    return next_child(json, '}', large, member);
}

int td_json_next_member(td_json *json, const td_json_value **member) {
    return td_json_next_member_except(json, NULL, member);
}

void td_json_drop_values(td_json *json) {
    td_json_parser *parser = &json->parser;
    if (parser->capacity * sizeof *parser->values <= TD_HUGE_BYTES) return;
    free(parser->values);
    parser->values = NULL;
    parser->count = parser->capacity = 0;
}

int td_json_finish(td_json *json) {
    int rc = skip_space(json);
    if (rc != SQLITE_OK) return rc;
    if (json->input.at < json->input.end)
        return td_json_reject(json, "the JSON is damaged: more text follows its end");
    return td_input_check_end(&json->input, json->err);
}

int td_json_read_members(const char *path, td_meter *meter, td_json_visitor *visit, void *context,
                         td_error *err) {
    td_json json;
    const td_json_value *member = NULL;
    int rc = td_json_open(&json, path, meter, err);
    if (rc == SQLITE_OK) rc = td_json_enter_object(&json, "the file");
    while (rc == SQLITE_OK && (rc = td_json_next_member(&json, &member)) == SQLITE_ROW)
        rc = visit(context, &json, member);
    if (rc == SQLITE_DONE) rc = td_json_finish(&json);
    td_json_close(&json);
    return rc;
}
