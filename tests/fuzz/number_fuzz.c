/* The input is the text of a number. The C library is the oracle. */
#include "loaders/base/number.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <stdlib.h>

/* strtod also takes leading space, hexadecimal numbers and "nan(...)". */
static bool oracle_reads(const char *string, size_t size, double *value) {
    char *end;
    *value = strtod(string, &end);
    return size > 0 && end == string + size && !strpbrk(string, " \t\n\v\f\rxX(");
}

static void check_double(td_text text, double expected) {
    double value;
    REQUIRE(td_parse_double(text, &value));
    REQUIRE(isnan(expected) ? isnan(value) : value == expected);
    REQUIRE(isnan(expected) || !signbit(value) == !signbit(expected));
}

static void check_int(td_text text, double expected) {
    int64_t value;
    bool is_whole = expected == floor(expected) && fabs(expected) < (double)TD_INT_LIMIT;
    REQUIRE(td_parse_int(text, &value) == is_whole);
    REQUIRE(!is_whole || (double)value == expected);
}

/* Within a half, and the rounding errors of the oracle's own two steps. */
static void check_scaled(td_text text, const char *string) {
    int64_t value;
    long double expected = strtold(string, NULL) * 1000;
    long double slack = fabsl(nextafterl(expected, 0) - expected) * 2;
    if (td_parse_scaled(text, 3, &value))
        REQUIRE(fabsl((long double)value - expected) <= 0.5L + slack);
    else
        REQUIRE(!(fabsl(expected) < 0x1p62L - 1 - slack));
}

void fuzz(td_text input) {
    td_buffer copy = {0};
    td_buffer_add(&copy, input);
    const char *string = td_buffer_string(&copy);
    double real;
    int64_t whole;
    if (oracle_reads(string, input.size, &real)) {
        check_double(input, real);
        check_int(input, real);
        check_scaled(input, string);
    } else {
        REQUIRE(!td_parse_double(input, &real) && !td_parse_int(input, &whole));
        REQUIRE(!td_parse_scaled(input, 3, &whole));
    }
    td_buffer_free(&copy);
}
