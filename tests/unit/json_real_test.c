#include "ext/glue/json_real.h"
#include "tests/unit/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check_against_printf(double value) {
    char expected[40];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtod(expected, NULL) == value) break;
    }
    if (!strpbrk(expected, ".e")) memcpy(expected + strlen(expected), ".0", sizeof ".0");
    td_buffer text = {0};
    td_json_write_real(&text, value);
    CHECK_TEXT("digits", td_buffer_text(&text), expected);
    td_buffer_free(&text);
}

TEST(reals_have_the_digits_of_the_c_library) {
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double value =
            ldexp((double)(int64_t)unit_random(&seed), (int)(unit_random(&seed) % 110) - 110);
        check_against_printf(value);
        check_against_printf((float)value);
        check_against_printf((double)(unit_random(&seed) % 100000) / 1000);
    }
}

TEST(so_have_the_neighbours_of_powers_of_two_and_ten) {
    for (int exponent = -60; exponent <= 60; exponent++) {
        const double powers[] = {pow(2, exponent), pow(10, exponent)};
        for (size_t i = 0; i < TD_COUNT(powers); i++) {
            check_against_printf(nextafter(powers[i], 0));
            check_against_printf(powers[i]);
            check_against_printf(nextafter(powers[i], INFINITY));
        }
    }
}
