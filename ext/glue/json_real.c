/* SQLite's own printf ignores the locale but gets the last digits wrong on some versions. Values of
 * everyday size are converted exactly in 128 bits. The others go through the C library, which is
 * ten times slower, with the calling thread in the "C" locale meanwhile. */
#include "ext/glue/json_real.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* A number is `digits` times 10 to the `exponent`. */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* The nearest decimal of 15 digits, or else 16 or 17, that reads back as the positive `value`. */
static bool find_decimal(double value, decimal *found) {
    enum { MOST_SCALE = 27 }; /* 5 to this power is below 2^63 */
    int binary = 0;
    uint64_t mantissa = (uint64_t)ldexp(frexp(value, &binary), DBL_MANT_DIG);
    int scale = DBL_DECIMAL_DIG - 1 - (int)floor(log10(value));
    int shift = DBL_MANT_DIG - binary - scale;
    if (value >= 1e15 || scale > MOST_SCALE || shift < 1) return false;

    /* In units of 2^-shift, value * 10^scale is `exact`, and doubles are `spacing` apart. */
    uint64_t spacing = 1;
    for (int i = 0; i < scale; i++)
        spacing *= 5;
    __uint128_t exact = (__uint128_t)mantissa * spacing;
    if (exact >> shift < (uint64_t)1e16 || exact >> shift >= (uint64_t)1e17) return false;
    bool is_power_of_two = (mantissa & (mantissa - 1)) == 0; /* the spacing below it is half */

    for (int dropped = 2, power = 100; dropped >= 0; dropped--, power /= 10) {
        __uint128_t unit = (__uint128_t)power << shift;
        uint64_t digits = (uint64_t)(exact >> shift) / (uint64_t)power;
        __uint128_t below = exact - digits * unit;
        bool rounds_up = 2 * below > unit || (2 * below == unit && digits % 2 == 1);
        *found = (decimal){digits + rounds_up, dropped - scale};
        if ((rounds_up ? 2 * (unit - below) : (is_power_of_two ? 4 : 2) * below) < spacing)
            return true;
    }
    return false;
}

/* As %g does, but a whole number ends in ".0". */
static void write_decimal(td_buffer *out, decimal number) {
    char room[sizeof "000012345678901234567"], *end = room + sizeof room, *start = end;
    for (; number.exponent < 0 && number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    for (; number.digits > 0; number.digits /= 10)
        *--start = (char)('0' + number.digits % 10);
    int magnitude = (int)(end - start) + number.exponent - 1;
    bool is_scientific = magnitude < -4;
    char *point = is_scientific ? start + 1 : end + number.exponent;
    while (start >= point)
        *--start = '0';

    td_buffer_add(out, td_text_between(start, point));
    if (point < end) td_buffer_add_char(out, '.');
    td_buffer_add(out, td_text_between(point, end));
    if (is_scientific) {
        td_buffer_add_string(out, magnitude > -10 ? "e-0" : "e-");
        td_buffer_add_int(out, -magnitude);
    } else if (point == end) {
        td_buffer_add_string(out, ".0");
    }
}

static void write_digits(td_buffer *out, double value) {
    char text[sizeof "-1.2345678901234567e-308"];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || strtod(text, NULL) == value) break;
    }
    td_buffer_add_string(out, text);
    if (!strpbrk(text, ".e")) td_buffer_add_string(out, ".0");
}

void td_json_write_real(td_buffer *out, double value) {
    if (!isfinite(value)) {
        td_buffer_add_string(out, "null");
        return;
    }
    decimal number;
    if (value != 0 && find_decimal(fabs(value), &number)) {
        if (value < 0) td_buffer_add_char(out, '-');
        write_decimal(out, number);
        return;
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        out->failed = true;
        return;
    }
    locale_t hosts = uselocale(plain);
    write_digits(out, value);
    uselocale(hosts);
    freelocale(plain);
}
