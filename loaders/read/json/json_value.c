#include "loaders/read/json/json_value.h"

#include "loaders/base/buffer.h"
#include "loaders/base/number.h"
#include "loaders/base/tuple.h"
#include "loaders/read/scan.h"

#include <stdlib.h>

enum { MOST_VALUES = 1 << 20 };

static const char *fail_with(td_json_parser *parser, int failure, const char *at) {
    parser->failure = failure;
    parser->place = at;
    return NULL;
}

static const char *fail(td_json_parser *parser, const char *at, const char *problem) {
    parser->problem = problem;
    return fail_with(parser, at >= parser->end ? TD_CUT : TD_DAMAGED, at);
}

static const char *refuse(td_json_parser *parser, const char *at, const char *problem) {
    parser->problem = problem;
    return fail_with(parser, SQLITE_TOOBIG, at);
}

static inline const char *skip_space(const char *at) {
    if (*at == ' ') at++;
    while ((unsigned char)*at <= ' ' && (*at == '\n' || *at == ' ' || *at == '\r' || *at == '\t'))
        at = td_scan_spaces(at + 1);
    return at;
}

const char *td_json_skip_space(const char *at) {
    return skip_space(at);
}

/* The rest of a string that has escapes or is not ASCII; `at` is the first such byte. */
static const char *parse_rich_string(td_json_parser *parser, const char *start, const char *at,
                                     td_text *text) {
    bool has_escapes = false;
    for (; *at != '"'; at = td_scan_plain(at + 1, '"', '\\')) {
        if ((unsigned char)*at < ' ')
            return fail(parser, at, "a string is not closed before a control byte");
        if (*at == '\\') {
            has_escapes = true;
            at++;
        }
    }
    *text = td_text_between(start, at);
    size_t sound = td_text_utf8_prefix(*text);
    if (sound < text->size) return fail(parser, start + sound, "invalid UTF-8");
    if (!has_escapes) return at + 1;

    char *decoded = td_arena_alloc(&parser->decoded, text->size);
    if (!decoded) return fail_with(parser, SQLITE_NOMEM, at);
    const char *bad_escape = td_json_unescape(*text, decoded, &text->size);
    if (bad_escape) return fail(parser, bad_escape, "invalid escape in a string");
    text->data = decoded;
    return at + 1;
}

static inline const char *parse_string(td_json_parser *parser, const char *quote, td_text *text) {
    const char *start = quote + 1;
    const char *stop = td_scan_plain(start, '"', '\\');
    if (*stop != '"') return parse_rich_string(parser, start, stop, text);
    *text = td_text_between(start, stop);
    return stop + 1;
}

static const char *parse_word(td_json_parser *parser, const char *at, const char *word) {
    const char *start = at;
    for (; *word; word++, at++)
        if (*at != *word) return fail(parser, at < parser->end ? start : at, "expected a value");
    return at;
}

static inline const char *parse_digits(td_json_parser *parser, const char *at) {
    if (!td_is_digit(*at)) return fail(parser, at, "expected a digit");
    return td_scan_digits(at + 1);
}

static inline const char *parse_number(td_json_parser *parser, const char *at) {
    if (*at == 'N') return parse_word(parser, at, "NaN");
    bool negative = *at == '-';
    at += negative;
    if (*at == 'I') return parse_word(parser, at, "Infinity");
    if (!negative && !td_is_digit(*at)) return fail(parser, at, "expected a value");

    at = *at == '0' ? at + 1 : parse_digits(parser, at);
    if (at && *at == '.') at = parse_digits(parser, at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = parse_digits(parser, at + (at[1] == '+' || at[1] == '-' ? 2 : 1));
    /* More digits may follow beyond the text. */
    return at == parser->end ? fail_with(parser, TD_CUT, at) : at;
}

static inline const char *parse_lead(td_json_parser *parser, const char *at, char closer,
                                     bool is_first, td_text *key, bool *is_closed) {
    at = skip_space(at);
    *is_closed = *at == closer;
    if (*is_closed) return at + 1;
    if (!is_first) {
        if (*at != ',')
            return fail(parser, at, closer == '}' ? "expected , or }" : "expected , or ]");
        at = skip_space(at + 1);
    }
    if (closer != '}') return at;

    if (*at != '"') return fail(parser, at, "expected a key in quotes");
    at = parse_string(parser, at, key);
    if (!at) return NULL;
    at = skip_space(at);
    if (*at != ':') return fail(parser, at, "expected : after a key");
    return skip_space(at + 1);
}

const char *td_json_parse_lead(td_json_parser *parser, const char *at, char closer, bool is_first,
                               td_text *key, bool *is_closed) {
    return parse_lead(parser, at, closer, is_first, key, is_closed);
}

static const char *parse_children(td_json_parser *parser, const char *at, char closer, int depth);

static inline const char *parse_value(td_json_parser *parser, const char *at, td_text key,
                                      int depth) {
    if (parser->count == MOST_VALUES)
        return refuse(parser, at, "a record has more than a million values");
    if (!TD_RESERVE(parser->values, parser->capacity, parser->count + 1))
        return fail_with(parser, SQLITE_NOMEM, at);
    td_json_value *value = &parser->values[parser->count++];
    *value = (td_json_value){.key = key, .span = 1};

    const char *end;
    switch (*at) {
    case '"':
        value->type = TD_JSON_STRING;
        return parse_string(parser, at, &value->text);
    case '{':
        value->type = TD_JSON_OBJECT;
        return parse_children(parser, at + 1, '}', depth + 1);
    case '[':
        value->type = TD_JSON_ARRAY;
        return parse_children(parser, at + 1, ']', depth + 1);
    case 't':
    case 'f':
        value->type = TD_JSON_BOOL;
        end = parse_word(parser, at, *at == 't' ? "true" : "false");
        break;
    case 'n':
        value->type = TD_JSON_NULL;
        end = parse_word(parser, at, "null");
        break;
    default:
        value->type = TD_JSON_NUMBER;
        end = parse_number(parser, at);
    }
    if (end) value->text = td_text_between(at, end);
    return end;
}

static const char *parse_children(td_json_parser *parser, const char *at, char closer, int depth) {
    if (depth > TD_JSON_DEEPEST) return refuse(parser, at, "values are nested more than 1000 deep");
    size_t container = parser->count - 1;
    for (bool is_first = true; at; is_first = false) {
        td_text key = TD_NO_TEXT;
        bool is_closed;
        at = parse_lead(parser, at, closer, is_first, &key, &is_closed);
        if (!at || is_closed) break;
        at = parse_value(parser, at, key, depth);
    }
    parser->values[container].span = (uint32_t)(parser->count - container);
    return at;
}

const char *td_json_parse_value(td_json_parser *parser, const char *at, td_text key) {
    return parse_value(parser, skip_space(at), key, 0);
}

void td_json_parser_reset(td_json_parser *parser, const char *end) {
    parser->count = 0;
    parser->end = end;
    td_arena_free(&parser->decoded);
}

void td_json_parser_free(td_json_parser *parser) {
    td_arena_free(&parser->decoded);
    free(parser->values);
    *parser = (td_json_parser){0};
}

int64_t td_json_int(const td_json_value *value) {
    int64_t number;
    return td_parse_scaled(td_json_text(value), 0, &number) ? number : TD_NO_INT;
}

int64_t td_json_truth(const td_json_value *value) {
    double number;
    if (td_json_is(value, TD_JSON_BOOL)) return td_text_is(value->text, "true");
    if (td_json_is(value, TD_JSON_NUMBER) && td_parse_double(value->text, &number))
        return number != 0;
    return TD_NO_INT;
}
