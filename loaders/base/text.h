/* A view of bytes that someone else owns. It need not end in NUL. */
#ifndef TD_TEXT_H
#define TD_TEXT_H
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct td_text {
    const char *data; /* NULL means "no text", which SQL stores as NULL */
    size_t size;
} td_text;

/* An initializer from a string literal. */
#define TD_LITERAL(string)                                                                         \
    { "" string, sizeof(string) - 1 }
#define TD_NO_TEXT ((td_text){NULL, 0})
/* The two arguments of "%.*s", shortened to suit a message. */
#define TD_QUOTE(text) (int)((text).size < 200 ? (text).size : 200), (text).data

static inline td_text td_text_of(const char *string) {
    return (td_text){string, string ? strlen(string) : 0};
}

static inline td_text td_text_between(const char *start, const char *end) {
    return (td_text){start, (size_t)(end - start)};
}

static inline const char *td_text_end(td_text text) {
    return text.data + text.size;
}

static inline bool td_text_equal(td_text a, td_text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool td_text_is(td_text text, const char *string) {
    return td_text_equal(text, td_text_of(string));
}

static inline bool td_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool td_text_starts_with(td_text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && td_text_is((td_text){text.data, size}, prefix);
}

static inline bool td_text_ends_with(td_text text, const char *suffix) {
    size_t size = strlen(suffix);
    return text.size >= size && td_text_is((td_text){td_text_end(text) - size, size}, suffix);
}

/* Each removes `affix` from its end of `text` and says whether it was there. */
static inline bool td_text_cut_prefix(td_text *text, const char *affix) {
    if (!td_text_starts_with(*text, affix)) return false;
    *text = td_text_between(text->data + strlen(affix), td_text_end(*text));
    return true;
}

static inline bool td_text_cut_suffix(td_text *text, const char *affix) {
    if (!td_text_ends_with(*text, affix)) return false;
    text->size -= strlen(affix);
    return true;
}

bool td_text_is_nocase(td_text text, const char *string);        /* ASCII, whatever the locale */
bool td_text_is_among(td_text text, const char *const *choices); /* NULL after the last */
bool td_text_is_digits(td_text text);                            /* one or more, ASCII */
const char *td_text_find(td_text text, td_text needle);          /* the first occurrence, or NULL */
bool td_text_has(td_text text, const char *part);
td_text td_text_trim(td_text text); /* of spaces and tabs */

/* Each takes the first or last part off `rest`. Empty parts count, so "a." has two.
 * After the final part `rest` is TD_NO_TEXT, and so is every further result. */
td_text td_text_take_first(td_text *rest, char separator);
td_text td_text_take_last(td_text *rest, char separator);

/* The length of the longest prefix that is valid UTF-8. */
size_t td_text_utf8_prefix(td_text text);

#endif
