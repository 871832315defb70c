#include "loaders/base/number.h"

#include "loaders/base/decimal.h"
#include "loaders/base/word.h"

#include <math.h>

enum { WORD_BYTES = 8, MOST_DIGITS = 19 /* any number of so many digits fits 64 bits */ };

static const uint32_t ten_to[WORD_BYTES + 1] = {1,      10,      100,      1000,     10000,
                                                100000, 1000000, 10000000, 100000000};

bool td_parse_digits(td_text text, int64_t *value) {
    int64_t result = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!td_is_digit(text.data[i])) return false;
        result = result * 10 + (text.data[i] - '0');
        if (result >= TD_INT_LIMIT) return false;
    }
    if (text.size > 0) *value = result;
    return text.size > 0;
}

bool td_numbered_name(td_text name, const char *prefix, int64_t *number) {
    return td_text_cut_prefix(&name, prefix) && td_parse_digits(name, number);
}

bool td_parse_int(td_text text, int64_t *value) {
    double number;
    if (td_parse_digits(text, value)) return true;
    if (!td_parse_double(text, &number)) return false;
    if (number != floor(number) || fabs(number) >= (double)TD_INT_LIMIT) return false;
    *value = (int64_t)number;
    return true;
}

/* The bytes of `text` from `at`, which is before its end, and NUL for those beyond. */
static inline uint64_t word_within(td_text text, const char *at) {
    const char *end = td_text_end(text);
    if (end - at >= WORD_BYTES) return td_word_at(at);
    if (text.size >= WORD_BYTES) return td_word_at(end - WORD_BYTES) >> 8 * (at + WORD_BYTES - end);
    uint64_t word = 0;
    while (end > at)
        word = word << 8 | (unsigned char)*--end;
    return word;
}

/* The value of the first `count` bytes, which are digits: joined in twos, fours and then all. */
static inline uint64_t value_of_digits(uint64_t word, int count) {
    word = (word & TD_EACH_BYTE(0x0F)) << 8 * (WORD_BYTES - count);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (word * 10000 + (word >> 32)) & 0xFFFFFFFF;
}

static inline const char *scan_digits(td_text text, const char *at, td_decimal *number) {
    for (int count = WORD_BYTES; count == WORD_BYTES && at < td_text_end(text); at += count) {
        uint64_t word = word_within(text, at);
        uint64_t others = td_word_non_digits(word);
        count = others ? __builtin_ctzll(others) / 8 : WORD_BYTES;
        if (count == 0) break;
        __uint128_t integer =
            (__uint128_t)number->integer * ten_to[count] + value_of_digits(word, count);
        number->integer = (uint64_t)integer;
        number->overflows |= integer > UINT64_MAX;
    }
    return at;
}

static inline bool take_sign(td_text *text) {
    if (text->size == 0) return false;
    bool negative = text->data[0] == '-';
    size_t size = negative | (text->data[0] == '+');
    *text = (td_text){text->data + size, text->size - size};
    return negative;
}

static inline bool scan_decimal(td_text text, td_decimal *number) {
    const char *end = td_text_end(text);
    const char *at = scan_digits(text, text.data, number);
    bool has_point = at < end && *at == '.';
    if (has_point) {
        const char *fraction = at + 1;
        at = scan_digits(text, fraction, number);
        number->exponent = fraction - at;
    }
    number->digits = td_text_between(text.data, at);
    if (number->digits.size == has_point) return false;
    if (at == end) return true;
    if (*at != 'e' && *at != 'E') return false;

    td_text power = td_text_between(at + 1, end);
    bool negative = take_sign(&power);
    int64_t magnitude = TD_INT_LIMIT;
    if (!td_parse_digits(power, &magnitude) && !td_text_is_digits(power)) return false;
    number->exponent += negative ? -magnitude : magnitude;
    return true;
}

bool td_parse_double(td_text text, double *value) {
    bool negative = take_sign(&text);
    td_decimal number = {0};
    double magnitude;
    if (text.size == 0) return false;
    if (scan_decimal(text, &number))
        magnitude = td_decimal_to_double(&number);
    else if (td_text_is_nocase(text, "nan"))
        magnitude = NAN;
    else if (td_text_is_nocase(text, "inf") || td_text_is_nocase(text, "infinity"))
        magnitude = INFINITY;
    else
        return false;
    *value = negative ? -magnitude : magnitude;
    return true;
}

/* The number times ten to the `power`, rounded; UINT64_MAX if that has too many digits. */
static uint64_t round_scaled(const td_decimal *number, int power) {
    const char *at = number->digits.data;
    const char *end = td_text_end(number->digits);
    while (at < end && (*at == '0' || *at == '.'))
        at++;
    if (at == end) return 0;

    /* So many of the significant digits stand before the point; the next one rounds. */
    bool has_point = memchr(at, '.', (size_t)(end - at)) != NULL;
    int64_t whole = end - at - has_point + number->exponent + power;
    if (whole > MOST_DIGITS) return UINT64_MAX;
    uint64_t result = 0;
    for (int64_t i = 0; i <= whole; i++) {
        if (at < end && *at == '.') at++;
        unsigned digit = at < end ? (unsigned)(*at++ - '0') : 0;
        result = i < whole ? result * 10 + digit : result + (digit >= 5);
    }
    return result;
}

bool td_parse_scaled(td_text text, int power, int64_t *value) {
    bool negative = take_sign(&text);
    td_decimal number = {0};
    if (text.size == 0 || !scan_decimal(text, &number)) return false;
    bool is_at_hand = !number.overflows && number.exponent == -power;
    uint64_t result = is_at_hand ? number.integer : round_scaled(&number, power);
    if (result >= UINT64_C(1) << 62) return false;
    *value = negative ? -(int64_t)result : (int64_t)result;
    return true;
}

bool td_parse_statistic(td_text text, double *value) {
    if (td_parse_double(text, value)) return true;
    bool is_true = td_text_is_nocase(text, "true");
    if (!is_true && !td_text_is_nocase(text, "false")) return false;
    *value = is_true;
    return true;
}
