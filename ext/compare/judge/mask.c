#include "ext/compare/judge/mask.h"

#include <math.h>

#define WEAKEST_FILL (-9984.0) /* -10000, as bfloat16 has it */
#define HUGE_FILL (-1e30)      /* this and below, such as the least float32 and -inf */
#define LEAST_CONTRAST 50.0    /* between the fill and the largest score */
#define FILL_ROUNDING 0.01

static bool is_near(double a, double b) {
    return a == b || fabs(a / b - 1) < FILL_ROUNDING;
}

static bool is_usual_fill(double value) {
    static const double fills[] = {-1e4, -65504, -1e9};
    for (size_t i = 0; i < TD_COUNT(fills); i++)
        if (is_near(value, fills[i])) return true;
    return value <= HUGE_FILL;
}

bool td_leaf_is_masked(const td_leaf *leaf) {
    double least = leaf->of[TD_MIN], most = leaf->of[TD_MAX];
    if (!(least <= WEAKEST_FILL) || td_leaf_is_discrete(leaf)) return false;
    if (least == most) return is_usual_fill(least);
    bool has_swamped_norm = !(leaf->of[TD_NORM] < -WEAKEST_FILL);
    return has_swamped_norm && LEAST_CONTRAST * fabs(most) < -least;
}

bool td_masks_are_alike(const td_leaf *a, const td_leaf *b) {
    return is_near(a->of[TD_MIN], b->of[TD_MIN]);
}
