#include "loaders/read/lenient/json_repair.h"

#include "loaders/base/json_syntax.h"
#include "loaders/base/number.h"
#include "loaders/read/json/json_value.h"
#include "loaders/read/lenient/loose_text.h"

#include <math.h>
#include <stdio.h>

enum { LARGEST_RECORD = 16 << 20 };

/* The functions that take a mender return the place after what they copied, or NULL. */
typedef struct mender {
    td_json_repair *repair;
    td_buffer *out;
    td_loose_text text;
} mender;

const char *td_repair_describe(td_repair_kind kind) {
    static const char *const descriptions[TD_REPAIR_KINDS] = {
        [TD_REPAIR_STRING] = "a string lacks escapes, or has bytes that are not UTF-8",
        [TD_REPAIR_WORD] = "a value is a word without quotes, such as inf or N/A",
        [TD_REPAIR_NUMBER] = "a number has a decimal comma",
        [TD_REPAIR_SYNTAX] = "a key lacks a quote or a value, or a comma is spare",
    };
    return descriptions[kind];
}

static void tally(mender *self, td_repair_kind kind, const char *place) {
    struct td_repair_tally *made = &self->repair->made[kind];
    if (made->count++ == 0) made->first = place;
}

static const char *give_up(mender *self, const char *doubt) {
    self->text.doubt = doubt;
    return NULL;
}

static bool has_room(mender *self) {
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

static bool write_string(mender *self, td_text body) {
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
    if (first_repair) tally(self, TD_REPAIR_STRING, first_repair);
    return has_room(self);
}

static const char *copy_string(mender *self, const char *at, char closer) {
    const char *end = td_loose_string_end(&self->text, at, closer);
    return end && write_string(self, td_text_between(at + 1, end)) ? end + 1 : NULL;
}

/* The letters, digits and signs at `at`. */
static td_text take_token(mender *self, const char *at) {
    const char *end = at;
    while (td_is_letter(*end) || td_is_digit(*end) || (*end && strchr("+-./()", *end)))
        end++;
    self->text.has_met_end |= end == self->text.end;
    return td_text_between(at, end);
}

/* Only in an object is the comma of "3,5" sure to be no separator. */
static const char *copy_number(mender *self, td_text number, char closer) {
    const char *end = td_text_end(number);
    td_buffer_add(self->out, number);
    if (closer != '}' || *end != ',') return end;
    td_text fraction = take_token(self, end + 1);
    if (!td_is_digit(end[1])) return end;

    const char *after = td_text_end(fraction);
    if (td_text_has(number, ".") || td_text_has(fraction, ".") ||
        (after[0] == ',' && td_is_digit(after[1])))
        return give_up(self, "the commas of a number may part thousands or decimals");
    tally(self, TD_REPAIR_NUMBER, end);
    td_buffer_add_char(self->out, '.');
    td_buffer_add(self->out, fraction);
    return after;
}

/* JSON's spelling of a word from C or Python, or NULL. */
static const char *spell(td_text word) {
    double number;
    if (td_text_is_nocase(word, "true")) return "true";
    if (td_text_is_nocase(word, "false")) return "false";
    if (td_text_is_nocase(word, "null") || td_text_is(word, "None")) return "null";
    td_text_cut_suffix(&word, "(ind)"); /* Microsoft's C writes -nan(ind) */
    if (!td_parse_double(word, &number)) return NULL;
    return isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity";
}

static const char *copy_token(mender *self, const char *at, char closer) {
    td_text token = take_token(self, at);
    char first = at[*at == '-' || *at == '+'];
    if (td_is_digit(first)) return copy_number(self, token, closer);
    if (!td_is_letter(first)) return NULL;

    const char *spelling = spell(token);
    if (!spelling || !td_text_is(token, spelling)) tally(self, TD_REPAIR_WORD, at);
    if (spelling) td_buffer_add_string(self->out, spelling);
    return spelling || write_string(self, token) ? td_text_end(token) : NULL;
}

static const char *copy_key(mender *self, const char *at, td_text *key) {
    const char *value = td_loose_key(&self->text, at, key);
    if (!value) return NULL;
    if (*at != '"' || *td_text_end(*key) != '"') tally(self, TD_REPAIR_SYNTAX, at);
    if (!write_string(self, *key)) return NULL;
    td_buffer_add_char(self->out, ':');
    return td_loose_skip_space(&self->text, value);
}

/* As td_json_parse_lead. */
static const char *copy_lead(mender *self, const char *at, char closer, bool is_first, td_text *key,
                             bool *is_closed) {
    const char *comma = at = td_loose_skip_space(&self->text, at);
    if (!is_first && *at != closer) {
        if (*at != ',') return NULL;
        at = td_loose_skip_space(&self->text, at + 1);
    }
    *is_closed = *at == closer;
    if (*is_closed) {
        if (at != comma) tally(self, TD_REPAIR_SYNTAX, comma);
        td_buffer_add_char(self->out, closer);
        return at + 1;
    }
    if (!is_first) td_buffer_add_char(self->out, ',');
    return closer == '}' ? copy_key(self, at, key) : at;
}

static const char *copy_value(mender *self, const char *at, char closer, int depth);

static const char *copy_container(mender *self, const char *at, int depth) {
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

static const char *copy_value(mender *self, const char *at, char closer, int depth) {
    if (!has_room(self)) return NULL;
    if (*at == '"') return copy_string(self, at, closer);
    if (*at == '{' || *at == '[') return copy_container(self, at, depth + 1);
    if (closer != '}' || (*at != ',' && *at != '}')) return copy_token(self, at, closer);
    tally(self, TD_REPAIR_SYNTAX, at);
    td_buffer_add_string(self->out, "null");
    return at;
}

static const char *copy_record(mender *self, const td_damaged_record *record) {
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
    mender self = {repair, &repair->sound, {.end = td_text_end(record->text)}};
    repair->end = copy_record(&self, record);
    repair->doubt = self.text.doubt;
    if (repair->sound.failed) return SQLITE_NOMEM;
    if (self.text.has_met_end && !record->is_last) return TD_CUT;
    if (repair->doubt) return TD_DAMAGED;
    if (!repair->end) return self.text.has_met_end ? TD_CUT : TD_DAMAGED;
    bool may_be_cut = repair->end == self.text.end && !strchr("}]", repair->end[-1]);
    return may_be_cut ? TD_CUT : SQLITE_OK;
}
