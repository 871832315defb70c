#include "loaders/base/number.h"
#include "tests/unit/support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static bool agrees_with_strtod(const char *text) {
    double actual = 0;
    double expected = strtod(text, NULL);
    bool is_parsed = td_parse_double(td_text_of(text), &actual);
    return CHECK(is_parsed && bits_of(actual) == bits_of(expected), "got %a, expected %a of %s",
                 actual, expected, text);
}

typedef void number_writer(td_buffer *out, uint64_t *seed);

static void compare_with_strtod(number_writer *write, int rounds) {
    uint64_t seed = 1;
    td_buffer text = {0};
    do {
        text.size = 0;
        write(&text, &seed);
    } while (agrees_with_strtod(td_buffer_string(&text)) && --rounds > 0);
    td_buffer_free(&text);
}

static int between(uint64_t *seed, int least, int most) {
    return least + (int)unit_below(seed, (size_t)(most - least) + 1);
}

/* Mostly of the size that statistics have; else of any size, subnormals included. */
static double random_double(uint64_t *seed) {
    int exponent = unit_below(seed, 8) ? between(seed, -60, 100) : between(seed, -1074, 1023);
    return ldexp((double)(unit_random(seed) >> 11 | UINT64_C(1) << 52), exponent - 52);
}

/* As Python prints a double, half of the time one that came from a float32. */
static void write_shortest(td_buffer *out, uint64_t *seed) {
    double value = random_double(seed);
    if (value < FLT_MAX && unit_below(seed, 2)) value = (float)value;
    if (unit_below(seed, 2)) value = -value;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        out->size = 0;
        unit_printf(out, "%.*g", digits, value);
        if (strtod(td_buffer_string(out), NULL) == value) break;
    }
}

static void write_digits(td_buffer *out, uint64_t *seed, int count, int exponent) {
    int point = between(seed, 0, count);
    for (int i = 0; i < count; i++) {
        if (i == point) td_buffer_add_char(out, '.');
        td_buffer_add_char(out, (char)('0' + unit_below(seed, 10)));
    }
    unit_printf(out, "e%d", exponent - point);
}

static void write_few_digits(td_buffer *out, uint64_t *seed) {
    int count = between(seed, 1, 16);
    write_digits(out, seed, count, between(seed, -30, 45));
}

static void write_any_power(td_buffer *out, uint64_t *seed) {
    int count = between(seed, 1, 19);
    write_digits(out, seed, count, between(seed, -330, 315));
}

static void write_17_to_20_digits(td_buffer *out, uint64_t *seed) {
    int count = between(seed, 17, 20);
    write_digits(out, seed, count, between(seed, -12, 50));
}

static void write_many_digits(td_buffer *out, uint64_t *seed) {
    int count = between(seed, 21, 1500);
    write_digits(out, seed, count, between(seed, -330, 315));
}

/* A tie that fits 19 digits, or its neighbour in the last of them. */
static void write_short_tie(td_buffer *out, uint64_t *seed) {
    uint64_t digits = unit_random(seed) >> 10 | UINT64_C(1) << 53 | 1;
    int halvings = between(seed, 0, 3);
    for (int i = 0; i < halvings; i++)
        digits *= 5;
    if (halvings == 0) digits <<= between(seed, 0, 9);
    digits = digits - 1 + unit_below(seed, 3);
    unit_printf(out, "%llue-%d", (unsigned long long)digits, halvings);
}

/* The point halfway between two doubles: rounded to 19 digits, exact, or exact and then exceeded
 * in a digit far beyond all others. Where long double is no wider, these are ordinary numbers. */
static void write_long_tie(td_buffer *out, uint64_t *seed) {
    double below = random_double(seed);
    long double tie = (long double)below / 2 + (long double)nextafter(below, DBL_MAX) / 2;
    size_t kind = unit_below(seed, 3);
    unit_printf(out, "%.*Le", kind == 0 ? 18 : 800, tie);
    if (kind == 2) out->data[801] = '1';
}

TEST(shortest_forms_agree_with_strtod) {
    compare_with_strtod(write_shortest, 100000);
}

TEST(short_numbers_agree_with_strtod) {
    compare_with_strtod(write_few_digits, 100000);
}

TEST(every_power_of_ten_agrees_with_strtod) {
    compare_with_strtod(write_any_power, 100000);
}

TEST(numbers_of_17_to_20_digits_agree_with_strtod) {
    compare_with_strtod(write_17_to_20_digits, 150000);
}

TEST(very_long_numbers_agree_with_strtod) {
    compare_with_strtod(write_many_digits, 3000);
}

TEST(halfway_cases_agree_with_strtod) {
    compare_with_strtod(write_short_tie, 50000);
    compare_with_strtod(write_long_tie, 30000);
}

static void compare_each_with_strtod(const char *list) {
    td_buffer text = {0};
    for (td_text rest = td_text_of(list); rest.data; text.size = 0) {
        td_buffer_add(&text, td_text_take_first(&rest, ' '));
        agrees_with_strtod(td_buffer_string(&text));
    }
    td_buffer_free(&text);
}

TEST(every_decimal_spelling_agrees_with_strtod) {
    compare_each_with_strtod("0 -0 -0.0 +1 .5 5. 007 1E3 1e+03 4.9e-05 1e0000000000000000000002 "
                             "inf -inf +Inf Infinity -INFINITY");
}

TEST(limits_of_the_double_agree_with_strtod) {
    compare_each_with_strtod(
        "5e-324 2.4703282292062327e-324 2.4703282292062328e-324 -1e-400 2.2250738585072011e-308 "
        "2.2250738585072014e-308 1.7976931348623157e308 1.7976931348623158e308 "
        "1.7976931348623159e308 -1e309 1e22 1e23 9007199254740993 9999999999999999999e27 "
        "9999999999999999999e-27 18446744073709551616 1e99999999999999999999 "
        "1e-99999999999999999999 0e99999999999999999999");
}

TEST(long_runs_of_zeros_cancel_against_the_exponent) {
    static const char *const ends[][2] = {{"0.", "25e100001"}, {"25", "e-100001"}, {"2.5", ""}};
    td_buffer text = {0};
    for (size_t i = 0; i < TD_COUNT(ends); i++, text.size = 0) {
        double value = 0;
        td_buffer_add_string(&text, ends[i][0]);
        unit_repeat(&text, "0", 100000);
        td_buffer_add_string(&text, ends[i][1]);
        CU_ASSERT(td_parse_double(td_buffer_text(&text), &value));
        CHECK(value == 2.5, "%s0...0%s gives %g", ends[i][0], ends[i][1], value);
    }
    td_buffer_free(&text);
}

TEST(other_text_is_no_number) {
    static const char *const cases[] = {
        "",   "-",  "+",   ".",    "-.",  "e5",    ".e5",     "1e",     "1e+", "1e1.5", "1.2.3",
        " 1", "1 ", "1,5", "0x10", "--1", "1e--1", "infinit", "nan(1)", "1f",  "-true", "٣"};
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        double value;
        CHECK_INT(cases[i], td_parse_statistic(td_text_of(cases[i]), &value), false);
    }
}

TEST(statistics_may_be_nan_or_boolean) {
    double value = 0;
    CU_ASSERT(td_parse_statistic(td_text_of("True"), &value) && value == 1);
    CU_ASSERT(td_parse_statistic(td_text_of("false"), &value) && value == 0);
    CU_ASSERT(td_parse_statistic(td_text_of("NaN"), &value) && isnan(value));
    CU_ASSERT(td_parse_statistic((td_text){"1.25", 3}, &value) && value == 1.2);
    CU_ASSERT_FALSE(td_parse_double(td_text_of("true"), &value));
}

TEST(whole_numbers_stay_below_the_limit) {
    enum { NONE = -99 };
    static const struct {
        const char *text;
        int64_t as_digits, as_int;
    } cases[] = {
        {"0", 0, 0},
        {"00000000000000000000042", 42, 42},
        {"999999999999999", TD_INT_LIMIT - 1, TD_INT_LIMIT - 1},
        {"-999999999999999", NONE, 1 - TD_INT_LIMIT},
        {"-1", NONE, -1},
        {"3.0", NONE, 3},
        {"1e3", NONE, 1000},
        {"1000000000000000", NONE, NONE},
        {"-1e15", NONE, NONE},
        {"18446744073709551617", NONE, NONE},
        {"2.5", NONE, NONE},
        {"nan", NONE, NONE},
        {"inf", NONE, NONE},
        {"", NONE, NONE},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_text text = td_text_of(cases[i].text);
        int64_t value;
        CHECK_INT(text.data, td_parse_digits(text, &value) ? value : NONE, cases[i].as_digits);
        CHECK_INT(text.data, td_parse_int(text, &value) ? value : NONE, cases[i].as_int);
    }
}
