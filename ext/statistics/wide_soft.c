/* Wide numbers without a wide long double: a double, what rounding took from it, and an exponent
 * of their own. The size of `high` is kept from 1/2 to 1, so the doubles never leave their range.
 * A zero, an infinity or a NaN is `high` alone. */
#include "ext/statistics/wide.h"

#if TD_WIDE_IS_SOFT

typedef struct pair {
    double high, low;
} pair;

static pair exact_sum(double a, double b) {
    double sum = a + b;
    double share_of_b = sum - a;
    return (pair){sum, (a - (sum - share_of_b)) + (b - share_of_b)};
}

static bool is_ordinary(double high) {
    return high != 0 && isfinite(high);
}

static td_wide normalized(double high, double low, int exponent) {
    pair sum = exact_sum(high, low);
    if (!is_ordinary(sum.high)) return (td_wide){.high = sum.high};
    int shift = 0;
    double fraction = frexp(sum.high, &shift);
    return (td_wide){fraction, ldexp(sum.low, -shift), exponent + shift};
}

/* The doubles that `a` would have with another exponent. */
static pair rescaled(td_wide a, int exponent) {
    return (pair){ldexp(a.high, a.exponent - exponent), ldexp(a.low, a.exponent - exponent)};
}

td_wide td_widen(double real) {
    return normalized(real, 0, 0);
}

td_wide td_widen_integer(int64_t integer) {
    int64_t last_digits = integer % (INT64_C(1) << 32);
    return normalized((double)(integer - last_digits), (double)last_digits, 0);
}

double td_narrow(td_wide a) {
    return ldexp(a.high, a.exponent);
}

int64_t td_narrow_integer(td_wide a) {
    pair parts = rescaled(a, 0); /* `high` may have been rounded up to 2^63 */
    return (int64_t)((uint64_t)parts.high + (uint64_t)(int64_t)parts.low);
}

td_wide td_add(td_wide a, td_wide b) {
    if (a.high == 0) return b;
    if (b.high == 0) return a;
    if (!isfinite(a.high + b.high)) return td_widen(a.high + b.high);
    int exponent = a.exponent > b.exponent ? a.exponent : b.exponent;
    pair first = rescaled(a, exponent);
    pair second = rescaled(b, exponent);
    pair highs = exact_sum(first.high, second.high);
    pair lows = exact_sum(first.low, second.low);
    pair sum = exact_sum(highs.high, highs.low + lows.high);
    return normalized(sum.high, sum.low + lows.low, exponent);
}

td_wide td_sub(td_wide a, td_wide b) {
    return td_add(a, (td_wide){0 - b.high, 0 - b.low, b.exponent});
}

td_wide td_mul(td_wide a, td_wide b) {
    double high = a.high * b.high;
    if (!is_ordinary(high)) return td_widen(high);
    double low = fma(a.high, b.high, -high) + (a.high * b.low + a.low * b.high);
    return normalized(high, low, a.exponent + b.exponent);
}

td_wide td_div(td_wide a, td_wide b) {
    double high = a.high / b.high;
    if (!is_ordinary(high)) return td_widen(high);
    double remainder = fma(-high, b.high, a.high) + (a.low - high * b.low);
    return normalized(high, remainder / b.high, a.exponent - b.exponent);
}

td_wide td_sqrt(td_wide a) {
    int half_exponent = a.exponent / 2;
    pair square = rescaled(a, 2 * half_exponent);
    double high = sqrt(square.high);
    if (!is_ordinary(high)) return td_widen(high);
    double remainder = fma(-high, high, square.high) + square.low;
    return normalized(high, remainder / (2 * high), half_exponent);
}

bool td_less(td_wide a, td_wide b) {
    return td_sub(a, b).high < 0;
}

#endif
