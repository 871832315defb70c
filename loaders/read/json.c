#include "loaders/read/json.h"

int td_json_open(td_json *json, const char *path, td_meter *meter, td_error *err) {
    *json = (td_json){.err = err};
    return td_input_open(&json->input, path, meter, err);
}

void td_json_close(td_json *json) {
    td_input_close(&json->input);
    td_json_parser_free(&json->parser);
}

static void advance(td_input *input, const char *place) {
    input->at += place - input->at;
}

/* After a failed parse: SQLITE_OK if the window has grown and it is worth another try. */
static int recover(td_json *json) {
    const td_json_parser *parser = &json->parser;
    if (parser->failure == TD_CUT) return td_input_more(&json->input, json->err);
    if (parser->failure == SQLITE_NOMEM) return SQLITE_NOMEM;
    return td_fail_at(
        json->err, TD_DAMAGED, td_input_offset(&json->input, parser->place), "the JSON is %s: %s",
        parser->failure == TD_DAMAGED ? "damaged" : "beyond a limit", parser->problem);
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

static bool is_called(td_text key, const char *pattern) {
    td_text name = td_text_of(pattern);
    if (td_text_cut_suffix(&name, "*") && key.size > name.size) key.size = name.size;
    return td_text_equal(key, name);
}

/* One try at the next child, within the current window. */
static const char *parse_child(td_json *json, char closer, const char *large, bool *is_closed) {
    td_json_parser *parser = &json->parser;
    td_text key = TD_NO_TEXT;
    td_json_parser_reset(parser, json->input.end);
    const char *at =
        td_json_parse_lead(parser, json->input.at, closer, json->is_first, &key, is_closed);
    json->key = key;
    if (!at || *is_closed || (large && is_called(key, large))) return at;
    json->record_offset = td_input_offset(&json->input, at);
    return td_json_parse_value(parser, at, key);
}

static int next_child(td_json *json, char closer, const char *large, const td_json_value **child) {
    bool is_closed = false;
    const char *end;
    while (!(end = parse_child(json, closer, large, &is_closed))) {
        int rc = recover(json);
        if (rc != SQLITE_OK) return rc;
    }
    advance(&json->input, end);
    json->is_first = false;
    *child = json->parser.count > 0 ? json->parser.values : NULL;
    return is_closed ? SQLITE_DONE : SQLITE_ROW;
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
