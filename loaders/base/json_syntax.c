#include "loaders/base/json_syntax.h"

#include <stdint.h>

enum { UNIT_SIZE = sizeof "\\u0000" - 1, NO_UNIT = -1, REPLACEMENT = 0xFFFD };

static int hex_value(char c) {
    if (td_is_digit(c)) return c - '0';
    if (c >= 'a' && c <= 'f') return c - 'a' + 10;
    return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

/* The UTF-16 unit that the escape at `at` names, or NO_UNIT. */
static int32_t read_unit(const char *at, const char *end) {
    if (end - at < UNIT_SIZE || at[0] != '\\' || at[1] != 'u') return NO_UNIT;
    int32_t unit = 0;
    for (int i = 2; i < UNIT_SIZE; i++) {
        int digit = hex_value(at[i]);
        if (digit < 0) return NO_UNIT;
        unit = unit << 4 | digit;
    }
    return unit;
}

static char *write_utf8(char *out, int32_t code) {
    static const unsigned char lead_marks[] = {0x00, 0xC0, 0xE0, 0xF0};
    int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(lead_marks[trailing] | code >> 6 * trailing);
    while (trailing-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3F));
    return out;
}

static bool is_surrogate(int32_t unit, int32_t half) {
    return unit >= half && unit < half + 0x400;
}

/* Reads the escape at `*at` and steps over it. NO_UNIT if it is invalid. */
static inline int32_t read_escape(const char **at, const char *end) {
    enum { HIGH = 0xD800, LOW = 0xDC00 };
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = end - *at > 1 ? memchr(letters, (*at)[1], sizeof letters - 1) : NULL;
    if (letter) {
        *at += 2;
        return meanings[letter - letters];
    }

    int32_t unit = read_unit(*at, end);
    if (unit == NO_UNIT) return NO_UNIT;
    *at += UNIT_SIZE;
    int32_t next = read_unit(*at, end);
    if (is_surrogate(unit, HIGH) && is_surrogate(next, LOW)) {
        *at += UNIT_SIZE;
        return 0x10000 + ((unit - HIGH) << 10) + (next - LOW);
    }
    return is_surrogate(unit, HIGH) || is_surrogate(unit, LOW) ? REPLACEMENT : unit;
}

const char *td_json_unescape(td_text escaped, char *out, size_t *size) {
    const char *at = escaped.data;
    const char *end = td_text_end(escaped);
    char *next = out;
    while (at < end) {
        const char *backslash = memchr(at, '\\', (size_t)(end - at));
        size_t plain = (size_t)((backslash ? backslash : end) - at);
        memcpy(next, at, plain);
        next += plain;
        at += plain;
        if (!backslash) break;

        int32_t code = read_escape(&at, end);
        if (code == NO_UNIT) return backslash;
        next = write_utf8(next, code);
    }
    *size = (size_t)(next - out);
    return NULL;
}

bool td_json_escapes_are_valid(td_text escaped) {
    const char *at = escaped.data;
    const char *end = td_text_end(escaped);
    while ((at = memchr(at, '\\', (size_t)(end - at))))
        if (read_escape(&at, end) == NO_UNIT) return false;
    return true;
}

bool td_json_key_matches(td_text key, const char *pattern) {
    td_text name = td_text_of(pattern);
    if (td_text_cut_suffix(&name, "*") && key.size > name.size) key.size = name.size;
    return td_text_equal(key, name);
}
