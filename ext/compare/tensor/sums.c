#include "ext/compare/tensor/sums.h"

#include <float.h>
#include <math.h>

/* Every 64-bit processor has vectors of this width, so all give the same sums. */
enum { LANES = 2 };
typedef double doubles __attribute__((vector_size(LANES * sizeof(double))));
typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int64_t masks __attribute__((vector_size(LANES * sizeof(int64_t)))); /* -1 for true */

typedef struct run_sums {
    doubles products, target_squares, golden_squares, difference_squares;
    doubles largest_target, largest_golden, largest_difference, largest_error;
    masks beyond_1e3, beyond_5e3;
} run_sums;

static inline doubles both(double number) {
    return (doubles){number, number};
}

static inline doubles magnitude(doubles x) {
    return (doubles)((masks)x & INT64_MAX);
}

static inline doubles larger(doubles a, doubles b) {
    masks is_a = (masks)(a > b);
    return (doubles)(((masks)a & is_a) | ((masks)b & ~is_a));
}

/* A sum or quotient of floats, worked out in double and then rounded, is the float32 result. */
static inline doubles rounded(doubles x, bool is_single) {
    return is_single ? __builtin_convertvector(__builtin_convertvector(x, floats), doubles) : x;
}

/* Where the golden is 0, msprobe first adds epsilon to both sides. */
static inline doubles relative_error(doubles target, doubles golden, bool is_single) {
    doubles epsilon = both(is_single ? FLT_EPSILON : DBL_EPSILON);
    doubles nudge = (doubles)((masks)epsilon & (masks)(golden == 0));
    target = rounded(target + nudge, is_single);
    golden += nudge;
    return magnitude(rounded(rounded(target - golden, is_single) / golden, is_single));
}

double td_relative_error(double target, double golden, bool is_single) {
    return relative_error(both(target), both(golden), is_single)[0];
}

static run_sums sum_run(const double *target, const double *golden, bool is_single) {
    doubles limit_1e3 = rounded(both(0.001), is_single);
    doubles limit_5e3 = rounded(both(0.005), is_single);
    run_sums run = {0};
    for (size_t i = 0; i < TD_RUN; i += LANES) {
        doubles a = {target[i], target[i + 1]};
        doubles b = {golden[i], golden[i + 1]};
        doubles error = relative_error(a, b, is_single);
        run.products += a * b;
        run.target_squares += a * a;
        run.golden_squares += b * b;
        run.difference_squares += (a - b) * (a - b);
        run.largest_target = larger(magnitude(a), run.largest_target);
        run.largest_golden = larger(magnitude(b), run.largest_golden);
        run.largest_difference = larger(magnitude(a - b), run.largest_difference);
        run.largest_error = larger(error, run.largest_error);
        run.beyond_1e3 -= (masks)(error >= limit_1e3);
        run.beyond_5e3 -= (masks)(error >= limit_5e3);
    }
    return run;
}

static void clear_nonfinite(td_sums *sums, double *target, double *golden) {
    for (size_t i = 0; i < TD_RUN; i++) {
        double a = target[i];
        double b = golden[i];
        if (isfinite(a) && isfinite(b)) continue;
        if (fpclassify(a) != fpclassify(b))
            sums->nonfinite_mismatches++;
        else if (isinf(a) && a != b)
            sums->opposite_infinities++;
        target[i] = golden[i] = 0;
    }
}

/* Nearly every run is finite, so only one whose sum is not gets a closer look. */
void td_sums_add(td_sums *sums, double target[TD_RUN], double golden[TD_RUN]) {
    run_sums run = sum_run(target, golden, sums->is_single);
    if (!isfinite(run.difference_squares[0] + run.difference_squares[1])) {
        clear_nonfinite(sums, target, golden);
        run = sum_run(target, golden, sums->is_single);
    }
    for (int lane = 0; lane < LANES; lane++) {
        sums->products += run.products[lane];
        sums->target_squares += run.target_squares[lane];
        sums->golden_squares += run.golden_squares[lane];
        sums->difference_squares += run.difference_squares[lane];
        sums->largest_target = fmax(sums->largest_target, run.largest_target[lane]);
        sums->largest_golden = fmax(sums->largest_golden, run.largest_golden[lane]);
        sums->largest_difference = fmax(sums->largest_difference, run.largest_difference[lane]);
        sums->largest_error = fmax(sums->largest_error, run.largest_error[lane]);
        sums->beyond_1e3 += run.beyond_1e3[lane];
        sums->beyond_5e3 += run.beyond_5e3[lane];
    }
}
