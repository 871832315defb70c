#include "loaders/base/text.h"

#include <stdint.h>

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool td_text_is_nocase(td_text text, const char *string) {
    for (size_t i = 0; i < text.size; i++)
        if (!string[i] || lower(text.data[i]) != lower(string[i])) return false;
    return !string[text.size];
}

bool td_text_is_among(td_text text, const char *const *choices) {
    for (; *choices; choices++)
        if (td_text_is(text, *choices)) return true;
    return false;
}

bool td_text_is_digits(td_text text) {
    for (size_t i = 0; i < text.size; i++)
        if (!td_is_digit(text.data[i])) return false;
    return text.size > 0;
}

const char *td_text_find(td_text text, td_text needle) {
    if (needle.size == 0) return text.data;
    while (text.size >= needle.size) {
        const char *start = memchr(text.data, needle.data[0], text.size - needle.size + 1);
        if (!start || memcmp(start, needle.data, needle.size) == 0) return start;
        text = td_text_between(start + 1, td_text_end(text));
    }
    return NULL;
}

bool td_text_has(td_text text, const char *part) {
    return td_text_find(text, td_text_of(part)) != NULL;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

td_text td_text_trim(td_text text) {
    while (text.size > 0 && is_blank(text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && is_blank(text.data[0]))
        text = (td_text){text.data + 1, text.size - 1};
    return text;
}

td_text td_text_take_first(td_text *rest, char separator) {
    td_text whole = *rest;
    const char *found = whole.data ? memchr(whole.data, separator, whole.size) : NULL;
    *rest = found ? td_text_between(found + 1, td_text_end(whole)) : TD_NO_TEXT;
    return found ? td_text_between(whole.data, found) : whole;
}

td_text td_text_take_last(td_text *rest, char separator) {
    td_text whole = *rest;
    size_t start = whole.size;
    while (start > 0 && whole.data[start - 1] != separator)
        start--;
    *rest = start > 0 ? (td_text){whole.data, start - 1} : TD_NO_TEXT;
    return start > 0 ? (td_text){whole.data + start, whole.size - start} : whole;
}

/* The length of the multi-byte character at `bytes`, or 0 if there is none. */
static size_t character_size(const unsigned char *bytes, size_t available) {
    static const uint32_t shortest_form[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4) return 0;
    size_t size = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (size > available) return 0;

    uint32_t code = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= shortest_form[size] && code <= 0x10FFFF && !surrogate ? size : 0;
}

static bool are_eight_ascii(const unsigned char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !(word & 0x8080808080808080U);
}

size_t td_text_utf8_prefix(td_text text) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t at = 0;
    while (at < text.size) {
        size_t left = text.size - at;
        size_t size = 1;
        if (left >= 8 && are_eight_ascii(bytes + at))
            size = 8;
        else if (bytes[at] >= 0x80)
            size = character_size(bytes + at, left);
        if (size == 0) break;
        at += size;
    }
    return at;
}
