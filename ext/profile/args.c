#include "ext/profile/args.h"

#include "loaders/base/number.h"

/* What follows the key. The search is for its first letter, which is rarer than a quote. */
static td_text find_value(td_text args, td_text key) {
    if (args.size <= key.size) return TD_NO_TEXT;
    const char *last = td_text_end(args) - key.size;
    for (const char *at = args.data + 1; at <= last; at++) {
        at = memchr(at, key.data[1], (size_t)(last - at) + 1);
        if (!at) break;
        if (at[-1] == '"' && memcmp(at - 1, key.data, key.size) == 0)
            return td_text_between(at - 1 + key.size, td_text_end(args));
    }
    return TD_NO_TEXT;
}

int64_t td_args_count(td_text args, td_text key) {
    td_text value = find_value(args, key);
    size_t digits = 0;
    while (digits < value.size && td_is_digit(value.data[digits]))
        digits++;
    int64_t count;
    return digits > 0 && td_parse_digits((td_text){value.data, digits}, &count) ? count : TD_NO_INT;
}

td_text td_args_string(td_text args, td_text key) {
    td_text value = find_value(args, key);
    if (value.size == 0 || value.data[0] != '"') return TD_NO_TEXT;
    const char *quote = value.data;
    while ((quote = memchr(quote + 1, '"', (size_t)(td_text_end(value) - quote - 1)))) {
        bool is_escaped = false;
        for (const char *before = quote - 1; *before == '\\'; before--)
            is_escaped = !is_escaped;
        if (!is_escaped) return td_text_between(value.data, quote + 1);
    }
    return TD_NO_TEXT;
}
