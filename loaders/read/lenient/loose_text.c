/* A string ends at the first quote after which its container goes on, provided that the quotes
 * within it pair up. Every look ahead stops at the second unescaped quote, so the time is linear.
 */
#include "loaders/read/lenient/loose_text.h"

#include "loaders/read/json/json_value.h"

static bool is_end(td_loose_text *text, const char *at) {
    text->has_met_end |= at == text->end;
    return at == text->end;
}

const char *td_loose_skip_space(td_loose_text *text, const char *at) {
    at = td_json_skip_space(at);
    is_end(text, at);
    return at;
}

/* The first quote that no backslash escapes, or the end of the text. */
static const char *find_quote(td_loose_text *text, const char *at) {
    for (; !is_end(text, at) && *at != '"'; at++)
        if (*at == '\\' && at + 1 < text->end) at++;
    return at;
}

static const char *pass_colon(td_loose_text *text, const char *at) {
    at = td_loose_skip_space(text, at);
    return *at == ':' ? at + 1 : NULL;
}

static const char *read_quoted_key(td_loose_text *text, const char *at, td_text *key) {
    if (*at != '"') return NULL;
    const char *quote = find_quote(text, at + 1);
    *key = td_text_between(at + 1, quote);
    if (quote == text->end || memchr(key->data, '\n', key->size)) return NULL;
    return pass_colon(text, quote + 1);
}

static const char *read_bare_key(td_loose_text *text, const char *at, td_text *key) {
    const char *start = at + (*at == '"');
    if (!td_is_letter(*start)) return NULL;
    const char *stop = start + strcspn(start, "\"\\{}[],:\r\n");
    *key = td_text_trim(td_text_between(start, stop));
    return pass_colon(text, stop + (*stop == '"'));
}

const char *td_loose_key(td_loose_text *text, const char *at, td_text *key) {
    const char *value = read_quoted_key(text, at, key);
    return value ? value : read_bare_key(text, at, key);
}

/* Whether what stands at `at` can follow a value. The end of the text can. */
static bool goes_on(td_loose_text *text, const char *at, char closer) {
    at = td_loose_skip_space(text, at);
    if (*at == closer) {
        at = td_loose_skip_space(text, at + 1);
        return at == text->end || *at == ',' || *at == '}' || *at == ']';
    }
    if (*at != ',') return at == text->end;
    at = td_loose_skip_space(text, at + 1);
    td_text key;
    return closer == ']' || *at == closer || td_loose_key(text, at, &key) || text->has_met_end;
}

/* What a string has held so far. */
typedef struct contents {
    size_t quotes;
    size_t open_brackets;
    char last; /* that is not white space */
    bool has_key;
    bool has_possible_end;
} contents;

static bool is_odd(const contents *seen) {
    return seen->quotes % 2 == 1;
}

/* A lone quote is taken only where the rest cannot be more of the string: `5" disk", "pid": 1`. */
static bool may_hold_lone_quote(td_loose_text *text, const contents *seen, const char *at,
                                char closer) {
    if (seen->open_brackets > 0 || seen->has_key || text->has_lone_quote) return false;
    at = td_loose_skip_space(text, at + 1);
    return *at == closer || (closer == '}' && *at == ',' && *td_json_skip_space(at + 1) == '"');
}

/* Why the quote at `at` cannot be taken for a part of the string, or NULL if it can. */
static const char *judge_quote(td_loose_text *text, contents *seen, const char *at, char closer) {
    bool is_after_blank = (unsigned char)at[-1] <= ' ';
    if (closer == ']' && seen->quotes == 1 && seen->last == '"' && is_after_blank)
        return "two strings may lack a comma between them";

    td_text key;
    bool may_begin_key = at[-1] != '\\' && (is_after_blank || strchr("{,\"", at[-1]));
    if (!may_begin_key || !read_quoted_key(text, at, &key)) return NULL;
    seen->has_key = true;
    if (seen->last == '{' && td_text_equal(key, text->first_key))
        return "another record begins inside a string";
    if (is_odd(seen) || (seen->open_brackets == 0 && seen->last == ','))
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
static const char *find_unescaped_end(td_loose_text *text, const char *at, char closer) {
    contents seen = {0};
    for (; !is_end(text, at); take_byte(&seen, *at++)) {
        if (*at != '"') continue;
        if (goes_on(text, at + 1, closer)) {
            if (!is_odd(&seen)) return at;
            if (may_hold_lone_quote(text, &seen, at, closer)) {
                text->has_lone_quote = true;
                if (seen.has_possible_end) text->doubt = "it is not clear where a string ends";
                return seen.has_possible_end ? NULL : at;
            }
            seen.has_possible_end |= !text->has_met_end && seen.open_brackets == 0;
        }
        text->doubt = judge_quote(text, &seen, at, closer);
        if (text->doubt) return NULL;
    }
    /* A stray quote must not pass for a cut, which would drop all the records after it. */
    if (seen.has_possible_end || text->end[-1] == '\n') text->doubt = "a string is never closed";
    return NULL;
}

const char *td_loose_string_end(td_loose_text *text, const char *quote, char closer) {
    const char *end = find_quote(text, quote + 1);
    if (end < text->end && goes_on(text, end + 1, closer)) return end;
    return find_unescaped_end(text, quote + 1, closer);
}
