/* The numbers that statistics are computed in. They hold every INTEGER and every REAL exactly, and
 * no product of four of them overflows or underflows, so nothing needs rescaling. Zeroed memory
 * is 0.
 *
 * A long double serves where it is wide enough. Elsewhere, as on Apple silicon, or if TD_SOFT_WIDE
 * is defined, wide_soft.c does the same with doubles. */
#ifndef TD_WIDE_H
#define TD_WIDE_H
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(TD_SOFT_WIDE) || LDBL_MANT_DIG < 64 || LDBL_MAX_EXP < 8 * DBL_MAX_EXP
#define TD_WIDE_IS_SOFT 1

/* (high + low) * 2^exponent */
typedef struct td_wide {
    double high, low;
    int exponent;
} td_wide;

td_wide td_widen(double real);
td_wide td_widen_integer(int64_t integer);
double td_narrow(td_wide a);
int64_t td_narrow_integer(td_wide a); /* a whole number from 0 to INT64_MAX */
td_wide td_add(td_wide a, td_wide b);
td_wide td_sub(td_wide a, td_wide b);
td_wide td_mul(td_wide a, td_wide b);
td_wide td_div(td_wide a, td_wide b);
td_wide td_sqrt(td_wide a);
bool td_less(td_wide a, td_wide b);

#else
#define TD_WIDE_IS_SOFT 0

typedef long double td_wide;

/* clang-format off */
static inline td_wide td_widen(double real) { return real; }
static inline td_wide td_widen_integer(int64_t integer) { return (td_wide)integer; }
static inline double td_narrow(td_wide a) { return (double)a; }
static inline int64_t td_narrow_integer(td_wide a) { return (int64_t)a; }
static inline td_wide td_add(td_wide a, td_wide b) { return a + b; }
static inline td_wide td_sub(td_wide a, td_wide b) { return a - b; }
static inline td_wide td_mul(td_wide a, td_wide b) { return a * b; }
static inline td_wide td_div(td_wide a, td_wide b) { return a / b; }
static inline td_wide td_sqrt(td_wide a) { return sqrtl(a); }
static inline bool td_less(td_wide a, td_wide b) { return a < b; }
/* clang-format on */

#endif

static inline td_wide td_least(td_wide a, td_wide b) {
    return td_less(b, a) ? b : a;
}

static inline td_wide td_greatest(td_wide a, td_wide b) {
    return td_less(a, b) ? b : a;
}

#endif
