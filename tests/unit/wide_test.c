#include "ext/statistics/wide.h"
#include "tests/unit/unit.h"

TEST(wide_numbers_hold_every_real) {
    const double reals[] = {0, DBL_TRUE_MIN, -DBL_MIN, 0.1, -1, DBL_MAX, INFINITY, -INFINITY};
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++)
        CU_ASSERT_EQUAL(td_narrow(td_widen(reals[i])), reals[i]);
    CU_ASSERT(isnan(td_narrow(td_widen(NAN))));
}

TEST(wide_differences_of_integers_are_exact) {
    uint64_t seed = 1;
    for (int i = 0; i < 10000; i++) {
        uint64_t bits = (uint64_t)unit_random(&seed) << 32 ^ unit_random(&seed);
        int64_t length = (int64_t)(bits >> (1 + i % 63));
        int64_t start = INT64_MIN + i;
        td_wide end = td_widen_integer(start + length);
        CU_ASSERT_EQUAL(td_narrow_integer(td_sub(end, td_widen_integer(start))), length);
        CU_ASSERT(td_less(end, td_widen_integer(start + length + 1)));
    }
    CU_ASSERT_EQUAL(td_narrow_integer(td_widen_integer(INT64_MAX)), INT64_MAX);
}

TEST(wide_products_and_roots_keep_64_bits) {
    const int64_t factor = 3037000499; /* its square is just below 2^63 */
    td_wide square = td_mul(td_widen_integer(factor), td_widen_integer(factor));
    CU_ASSERT_EQUAL(td_narrow_integer(square), factor * factor);
    CU_ASSERT_EQUAL(td_narrow(td_sub(td_sqrt(square), td_widen_integer(factor))), 0);
    CU_ASSERT_EQUAL(td_narrow_integer(td_div(td_widen_integer(INT64_MAX), td_widen(7))),
                    INT64_MAX / 7);
}

TEST(wide_fourth_powers_stay_in_range) {
    const double reals[] = {DBL_TRUE_MIN, 3e-200, 5, DBL_MAX};
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++) {
        td_wide square = td_mul(td_widen(reals[i]), td_widen(reals[i]));
        CU_ASSERT_EQUAL(td_narrow(td_sqrt(td_sqrt(td_mul(square, square)))), reals[i]);
    }
}

TEST(wide_infinities_are_extremes) {
    td_wide infinity = td_widen(INFINITY);
    td_wide huge = td_mul(td_widen(DBL_MAX), td_widen(DBL_MAX));
    CU_ASSERT(td_less(huge, infinity));
    CU_ASSERT(td_less(td_sub(huge, infinity), td_widen(-DBL_MAX)));
    CU_ASSERT_FALSE(td_less(infinity, infinity));
    CU_ASSERT(isnan(td_narrow(td_sub(infinity, infinity))));
}
