#include "loaders/base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_DIGITS = 19,     /* any number of so many digits fits 64 bits */
    LARGEST_POWER = 27,   /* 5 to this power fits 63 bits */
    EXACT_POWER = 22,     /* 10 to this power is exact as a double */
    DECISIVE_DIGITS = 768 /* digits beyond these can only break a tie in rounding to a double */
};

static const uint64_t powers_of_five[LARGEST_POWER + 1] = {1,
                                                           5,
                                                           25,
                                                           125,
                                                           625,
                                                           3125,
                                                           15625,
                                                           78125,
                                                           390625,
                                                           1953125,
                                                           9765625,
                                                           48828125,
                                                           244140625,
                                                           1220703125,
                                                           6103515625,
                                                           30517578125,
                                                           152587890625,
                                                           762939453125,
                                                           3814697265625,
                                                           19073486328125,
                                                           95367431640625,
                                                           476837158203125,
                                                           2384185791015625,
                                                           11920928955078125,
                                                           59604644775390625,
                                                           298023223876953125,
                                                           1490116119384765625,
                                                           7450580596923828125};

/* The value is `digits`, read as an integer, times ten to the `exponent`. */
typedef struct decimal {
    td_text digits; /* may hold the decimal point, which is not counted */
    int64_t exponent;
    uint64_t integer; /* `digits`, if there are no more than MOST_DIGITS of them */
    size_t count;     /* of digits, without leading zeros */
} decimal;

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

static const char *scan_digits(const char *at, const char *end, decimal *number) {
    while (number->count == 0 && at < end && *at == '0')
        at++;
    const char *start = at;
    uint64_t integer = number->integer;
    for (; at < end && td_is_digit(*at); at++)
        integer = integer * 10 + (uint64_t)(*at - '0');
    number->integer = integer;
    number->count += (size_t)(at - start);
    return at;
}

static bool take_sign(td_text *text) {
    if (text->size == 0 || (text->data[0] != '-' && text->data[0] != '+')) return false;
    bool negative = text->data[0] == '-';
    *text = (td_text){text->data + 1, text->size - 1};
    return negative;
}

static bool scan_decimal(td_text text, decimal *number) {
    const char *end = td_text_end(text);
    const char *at = scan_digits(text.data, end, number);
    bool has_point = at < end && *at == '.';
    if (has_point) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, end, number);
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

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* integer / 10^power. The quotient by 5^power is taken to 62 bits or more, with its last bit set
 * if it is inexact, so that the conversion to a double is the only rounding. */
static double divide_exactly(uint64_t integer, int power) {
    uint64_t divisor = powers_of_five[power];
    int shift = 62 + __builtin_clzll(integer) - __builtin_clzll(divisor);
    __uint128_t dividend = (__uint128_t)integer << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    bool inexact = (__uint128_t)quotient * divisor != dividend;
    return (double)(int64_t)(quotient | inexact) * power_of_two(-shift - power);
}

/* strtod reads the locale's decimal point, so it is given a number that has none. */
static double convert_slowly(const decimal *number) {
    char plain[DECISIVE_DIGITS + 32];
    size_t size = 0;
    int64_t exponent = number->exponent;
    bool dropped_any = false;
    for (size_t i = 0; i < number->digits.size; i++) {
        char digit = number->digits.data[i];
        if (digit == '.' || (digit == '0' && size == 0)) continue;
        if (size < DECISIVE_DIGITS) {
            plain[size++] = digit;
        } else {
            dropped_any |= digit != '0';
            exponent++;
        }
    }
    (void)snprintf(plain + size, sizeof plain - size, "%de%lld", dropped_any,
                   (long long)exponent - 1);
    return strtod(plain, NULL);
}

static double convert(const decimal *number) {
    if (number->count == 0) return 0;
    if (number->count > MOST_DIGITS || llabs(number->exponent) > LARGEST_POWER)
        return convert_slowly(number);

    int power = abs((int)number->exponent);
    if (number->integer < UINT64_C(1) << 53 && power <= EXACT_POWER) {
        double integer = (double)(int64_t)number->integer;
        double scale = (double)(int64_t)powers_of_five[power] * power_of_two(power);
        return number->exponent < 0 ? integer / scale : integer * scale;
    }
    if (number->exponent < 0) return divide_exactly(number->integer, power);
    return (double)((__uint128_t)number->integer * powers_of_five[power]) * power_of_two(power);
}

bool td_parse_double(td_text text, double *value) {
    bool negative = take_sign(&text);
    decimal number = {0};
    double magnitude;
    if (text.size == 0) return false;
    if (scan_decimal(text, &number))
        magnitude = convert(&number);
    else if (td_text_is_nocase(text, "nan"))
        magnitude = NAN;
    else if (td_text_is_nocase(text, "inf") || td_text_is_nocase(text, "infinity"))
        magnitude = INFINITY;
    else
        return false;
    *value = negative ? -magnitude : magnitude;
    return true;
}

bool td_parse_scaled(td_text text, int power, int64_t *value) {
    const uint64_t limit = UINT64_C(1) << 62;
    bool negative = take_sign(&text);
    decimal number = {0};
    if (text.size == 0 || !scan_decimal(text, &number)) return false;

    /* So many of the significant digits stand before the point; the next one rounds. */
    int64_t whole = number.count == 0 ? -1 : (int64_t)number.count + number.exponent + power;
    if (whole > MOST_DIGITS) return false;
    uint64_t result = 0;
    const char *at = number.digits.data;
    const char *end = td_text_end(number.digits);
    while (at < end && (*at == '0' || *at == '.'))
        at++;
    for (int64_t i = 0; i <= whole; i++) {
        if (at < end && *at == '.') at++;
        unsigned digit = at < end ? (unsigned)(*at++ - '0') : 0;
        result = i < whole ? result * 10 + digit : result + (digit >= 5);
    }
    if (result >= limit) return false;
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
