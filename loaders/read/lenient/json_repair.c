/* The first half of this file finds where keys and strings end, which their quotes alone no longer
 * tell. The second half copies the record and repairs it on the way.
 *
 * A string ends at the first quote after which its container goes on, provided that the quotes
 * within it pair up. Every look ahead stops at the second unescaped quote, so the time is linear.
 */
#include "loaders/read/lenient/json_repair.h"

#include "loaders/base/json_syntax.h"
#include "loaders/base/number.h"

#include <math.h>
#include <stdio.h>

enum { LARGEST_RECORD = 16 << 20 };

/* One record's text, and what has been learned of it. */
typedef struct record_text {
    const char *end;     /* a NUL stands here */
    td_text first_key;   /* of the record; where it comes again, another record begins */
    bool has_met_end;    /* so more text might change what was found */
    bool has_lone_quote; /* two in one record might be a pair */
    const char *doubt;   /* why the record cannot be repaired */
} record_text;

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static const char *first_non_space(const char *at) {
    while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')
        at++;
    return at;
}

static bool is_end(record_text *text, const char *at) {
    text->has_met_end |= at == text->end;
    return at == text->end;
}

static const char *skip_space(record_text *text, const char *at) {
    at = first_non_space(at);
    is_end(text, at);
    return at;
}

/* The first quote that no backslash escapes, or the end of the text. */
static const char *find_quote(record_text *text, const char *at) {
    for (; !is_end(text, at) && *at != '"'; at++)
        if (*at == '\\' && at + 1 < text->end) at++;
    return at;
}

static const char *pass_colon(record_text *text, const char *at) {
    at = skip_space(text, at);
    return *at == ':' ? at + 1 : NULL;
}

static const char *read_quoted_key(record_text *text, const char *at, td_text *key) {
    if (*at != '"') return NULL;
    const char *quote = find_quote(text, at + 1);
    *key = td_text_between(at + 1, quote);
    if (quote == text->end || memchr(key->data, '\n', key->size)) return NULL;
    return pass_colon(text, quote + 1);
}

static const char *read_bare_key(record_text *text, const char *at, td_text *key) {
    const char *start = at + (*at == '"');
    if (!is_letter(*start)) return NULL;
    const char *stop = start + strcspn(start, "\"\\{}[],:\r\n");
    *key = td_text_trim(td_text_between(start, stop));
    return pass_colon(text, stop + (*stop == '"'));
}

/* Reads a key, which may lack its quotes. Returns the place after its colon, or NULL. */
static const char *read_key(record_text *text, const char *at, td_text *key) {
    const char *value = read_quoted_key(text, at, key);
    return value ? value : read_bare_key(text, at, key);
}

/* Whether what stands at `at` can follow a value. The end of the text can. */
static bool container_continues(record_text *text, const char *at, char closer) {
    at = skip_space(text, at);
    if (*at == closer) {
        at = skip_space(text, at + 1);
        return at == text->end || *at == ',' || *at == '}' || *at == ']';
    }
    if (*at != ',') return at == text->end;
    at = skip_space(text, at + 1);
    td_text key;
    return closer == ']' || *at == closer || read_key(text, at, &key) || text->has_met_end;
}

/* What a string has held so far. */
typedef struct contents {
    size_t quotes;
    size_t open_brackets;
    char last; /* that is not white space */
    bool has_key;
    bool has_possible_end;
} contents;

static bool has_odd_quotes(const contents *seen) {
    return seen->quotes % 2 == 1;
}

/* A lone quote is taken only where the rest cannot be more of the string: `5" disk", "pid": 1`. */
static bool may_hold_lone_quote(record_text *text, const contents *seen, const char *at,
                                char closer) {
    if (seen->open_brackets > 0 || seen->has_key || text->has_lone_quote) return false;
    at = skip_space(text, at + 1);
    return *at == closer || (closer == '}' && *at == ',' && *first_non_space(at + 1) == '"');
}

/* Why the quote at `at` cannot be taken for a part of the string, or NULL if it can. */
static const char *why_quote_is_ambiguous(record_text *text, contents *seen, const char *at,
                                          char closer) {
    bool is_after_blank = (unsigned char)at[-1] <= ' ';
    if (closer == ']' && seen->quotes == 1 && seen->last == '"' && is_after_blank)
        return "two strings may lack a comma between them";

    td_text key;
    bool may_begin_key = at[-1] != '\\' && (is_after_blank || strchr("{,\"", at[-1]));
    if (!may_begin_key || !read_quoted_key(text, at, &key)) return NULL;
    seen->has_key = true;
    if (seen->last == '{' && td_text_equal(key, text->first_key))
        return "another record begins inside a string";
    if (has_odd_quotes(seen) || (seen->open_brackets == 0 && seen->last == ','))
        return "it is not clear where a string ends";
    return NULL;
}

static void take_byte(contents *seen, char c) {
    seen->quotes += c == '"';
    seen->open_brackets += c == '{' || c == '[';
    if (seen->open_brackets > 0) seen->open_brackets -= c == '}' || c == ']';
    if ((unsigned char)c > ' ') seen->last = c;
}

/* For a string that was written without escapes. */
static const char *find_unescaped_end(record_text *text, const char *at, char closer) {
    contents seen = {0};
    for (; !is_end(text, at); take_byte(&seen, *at++)) {
        if (*at != '"') continue;
        if (container_continues(text, at + 1, closer)) {
            if (!has_odd_quotes(&seen)) return at;
            if (may_hold_lone_quote(text, &seen, at, closer)) {
                text->has_lone_quote = true;
                if (seen.has_possible_end) text->doubt = "it is not clear where a string ends";
                return seen.has_possible_end ? NULL : at;
            }
            seen.has_possible_end |= !text->has_met_end && seen.open_brackets == 0;
        }
        text->doubt = why_quote_is_ambiguous(text, &seen, at, closer);
        if (text->doubt) return NULL;
    }
    /* A stray quote must not pass for a cut, which would drop all the records after it. */
    if (seen.has_possible_end || text->end[-1] == '\n') text->doubt = "a string is never closed";
    return NULL;
}

/* The quote that ends the string which `quote` opens, in a container that ends with `closer`.
 * NULL if the text ends first, or else with `doubt` set. */
static const char *find_string_end(record_text *text, const char *quote, char closer) {
    const char *end = find_quote(text, quote + 1);
    if (end < text->end && container_continues(text, end + 1, closer)) return end;
    return find_unescaped_end(text, quote + 1, closer);
}

/* The functions that take a repairer return the place after what they copied, or NULL. */
typedef struct repairer {
    td_json_repair *repair;
    td_buffer *out;
    record_text text;
} repairer;

const char *td_repair_describe(td_repair_kind kind) {
    static const char *const descriptions[TD_REPAIR_KINDS] = {
        [TD_REPAIR_STRING] =
            "a string lacks escapes, or has bytes that are not UTF-8 (see the option encoding)",
        [TD_REPAIR_WORD] = "a value is a word without quotes, such as inf or N/A",
        [TD_REPAIR_NUMBER] = "a number has a decimal comma",
        [TD_REPAIR_SYNTAX] = "a key lacks a quote or a value, or a comma is spare",
    };
    return descriptions[kind];
}

static void count_repair(repairer *self, td_repair_kind kind, const char *place) {
    struct td_repair_tally *made = &self->repair->made[kind];
    if (made->count++ == 0) made->first = place;
}

static const char *give_up(repairer *self, const char *doubt) {
    self->text.doubt = doubt;
    return NULL;
}

static bool has_room(repairer *self) {
    if (self->out->size <= LARGEST_RECORD) return !self->out->failed;
    return give_up(self, "it is longer than 16 MB");
}

/* Writes the character that begins `rest`, and returns its size; 0 if it is a byte that needed
 * a repair. */
static size_t write_character(td_buffer *out, td_text rest, bool has_escapes) {
    unsigned char byte = (unsigned char)rest.data[0];
    bool is_escape = byte == '\\' && has_escapes;
    if (!is_escape && (byte < ' ' || byte == '"' || byte == '\\')) {
        char escape[sizeof "\\u0000"];
        (void)snprintf(escape, sizeof escape, "\\u%04x", byte);
        td_buffer_add_string(out, escape);
        return 0;
    }
    size_t size = is_escape ? 2 : byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
    td_text character = {rest.data, size};
    bool is_sound = size <= rest.size && td_text_utf8_prefix(character) == size;
    td_buffer_add(out, is_sound ? character : td_text_of("\xef\xbf\xbd"));
    return is_sound ? size : 0;
}

static bool write_string(repairer *self, td_text body) {
    static const char hole[8];
    if (td_text_find(body, (td_text){hole, sizeof hole}))
        return give_up(self, "a run of NUL bytes stands where text was lost");

    bool has_escapes = td_json_escapes_are_valid(body);
    const char *first_repair = NULL;
    td_buffer_add_char(self->out, '"');
    for (const char *at = body.data; at < td_text_end(body) && has_room(self);) {
        td_text rest = td_text_between(at, td_text_end(body));
        size_t size = write_character(self->out, rest, has_escapes);
        if (size == 0 && !first_repair) first_repair = at;
        at += size > 0 ? size : 1;
    }
    td_buffer_add_char(self->out, '"');
    if (first_repair) count_repair(self, TD_REPAIR_STRING, first_repair);
    return has_room(self);
}

static const char *copy_string(repairer *self, const char *at, char closer) {
    const char *end = find_string_end(&self->text, at, closer);
    return end && write_string(self, td_text_between(at + 1, end)) ? end + 1 : NULL;
}

/* The letters, digits and signs at `at`. */
static td_text take_token(repairer *self, const char *at) {
    const char *end = at;
    while (is_letter(*end) || td_is_digit(*end) || (*end && strchr("+-./()", *end)))
        end++;
    self->text.has_met_end |= end == self->text.end;
    return td_text_between(at, end);
}

/* Only in an object is the comma of "3,5" sure to be no separator. */
static const char *copy_number(repairer *self, td_text number, char closer) {
    const char *end = td_text_end(number);
    td_buffer_add(self->out, number);
    if (closer != '}' || *end != ',') return end;
    td_text fraction = take_token(self, end + 1);
    if (!td_is_digit(end[1])) return end;

    const char *after = td_text_end(fraction);
    if (td_text_has(number, ".") || td_text_has(fraction, ".") ||
        (after[0] == ',' && td_is_digit(after[1])))
        return give_up(self, "the commas of a number may part thousands or decimals");
    count_repair(self, TD_REPAIR_NUMBER, end);
    td_buffer_add_char(self->out, '.');
    td_buffer_add(self->out, fraction);
    return after;
}

/* JSON's spelling of a word from C or Python, or NULL. */
static const char *json_spelling(td_text word) {
    double number;
    if (td_text_is_nocase(word, "true")) return "true";
    if (td_text_is_nocase(word, "false")) return "false";
    if (td_text_is_nocase(word, "null") || td_text_is(word, "None")) return "null";
    td_text_cut_suffix(&word, "(ind)"); /* Microsoft's C writes -nan(ind) */
    if (!td_parse_double(word, &number)) return NULL;
    return isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity";
}

static const char *copy_token(repairer *self, const char *at, char closer) {
    td_text token = take_token(self, at);
    char first = at[*at == '-' || *at == '+'];
    if (td_is_digit(first)) return copy_number(self, token, closer);
    if (!is_letter(first)) return NULL;

    const char *spelling = json_spelling(token);
    if (!spelling || !td_text_is(token, spelling)) count_repair(self, TD_REPAIR_WORD, at);
    if (spelling) td_buffer_add_string(self->out, spelling);
    return spelling || write_string(self, token) ? td_text_end(token) : NULL;
}

static const char *copy_key(repairer *self, const char *at, td_text *key) {
    const char *value = read_key(&self->text, at, key);
    if (!value) return NULL;
    if (*at != '"' || *td_text_end(*key) != '"') count_repair(self, TD_REPAIR_SYNTAX, at);
    if (!write_string(self, *key)) return NULL;
    td_buffer_add_char(self->out, ':');
    return skip_space(&self->text, value);
}

/* As td_json_parse_lead. */
static const char *copy_lead(repairer *self, const char *at, char closer, bool is_first,
                             td_text *key, bool *is_closed) {
    const char *comma = at = skip_space(&self->text, at);
    if (!is_first && *at != closer) {
        if (*at != ',') return NULL;
        at = skip_space(&self->text, at + 1);
    }
    *is_closed = *at == closer;
    if (*is_closed) {
        if (at != comma) count_repair(self, TD_REPAIR_SYNTAX, comma);
        td_buffer_add_char(self->out, closer);
        return at + 1;
    }
    if (!is_first) td_buffer_add_char(self->out, ',');
    return closer == '}' ? copy_key(self, at, key) : at;
}

static const char *copy_value(repairer *self, const char *at, char closer, int depth);

static const char *copy_container(repairer *self, const char *at, int depth) {
    if (depth > TD_JSON_DEEPEST) return give_up(self, "its values are nested more than 1000 deep");
    char closer = *at == '{' ? '}' : ']';
    td_buffer_add_char(self->out, *at++);
    for (bool is_first = true; at; is_first = false) {
        td_text key = TD_NO_TEXT;
        bool is_closed;
        at = copy_lead(self, at, closer, is_first, &key, &is_closed);
        if (!at || is_closed) break;
        if (!self->text.first_key.data) self->text.first_key = key;
        at = copy_value(self, at, closer, depth);
    }
    return at;
}

static const char *copy_value(repairer *self, const char *at, char closer, int depth) {
    if (!has_room(self)) return NULL;
    if (*at == '"') return copy_string(self, at, closer);
    if (*at == '{' || *at == '[') return copy_container(self, at, depth + 1);
    if (closer != '}' || (*at != ',' && *at != '}')) return copy_token(self, at, closer);
    count_repair(self, TD_REPAIR_SYNTAX, at);
    td_buffer_add_string(self->out, "null");
    return at;
}

static const char *copy_record(repairer *self, const td_damaged_record *record) {
    td_text key = TD_NO_TEXT;
    bool is_closed;
    const char *at =
        copy_lead(self, record->text.data, record->closer, record->is_first, &key, &is_closed);
    self->repair->value = at;
    if (!at || is_closed || (record->large && td_json_key_matches(key, record->large))) return at;
    return copy_value(self, at, record->closer, 0);
}

int td_json_repair_record(td_json_repair *repair, const td_damaged_record *record) {
    *repair = (td_json_repair){.sound = repair->sound};
    repair->sound.size = 0;
    repairer self = {repair, &repair->sound, {.end = td_text_end(record->text)}};
    repair->end = copy_record(&self, record);
    repair->doubt = self.text.doubt;
    if (repair->sound.failed) return SQLITE_NOMEM;
    if (self.text.has_met_end && !record->is_last) return TD_CUT;
    if (repair->doubt) return TD_DAMAGED;
    if (!repair->end) return self.text.has_met_end ? TD_CUT : TD_DAMAGED;
    bool may_be_cut = repair->end == self.text.end && !strchr("}]", repair->end[-1]);
    return may_be_cut ? TD_CUT : SQLITE_OK;
}
