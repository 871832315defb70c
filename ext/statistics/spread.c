/* Merging parts of m and n values whose means are d apart adds d^2 m n / (m + n) to their squares.
 * Here that is gap^2 / divisor, with gap = d m n and divisor = m n (m + n): one division. */
#include "ext/statistics/spread.h"

#include <math.h>

_Static_assert(sizeof(td_joint_spread) <= sizeof(td_any_summary), "a fold must have room for it");

static td_wide divisor_of(const td_spread *first, const td_spread *second) {
    td_wide pairs = td_mul(td_widen(first->count), td_widen(second->count));
    return td_mul(pairs, td_widen(first->count + second->count));
}

/* Returns the gap between the two parts. */
static inline td_wide extend(td_spread *spread, const td_spread *following, td_wide divisor) {
    td_wide added = td_widen(following->count);
    td_wide sum = td_add(following->sum, td_mul(added, td_sub(following->origin, spread->origin)));
    td_wide gap = td_sub(td_mul(td_widen(spread->count), sum), td_mul(added, spread->sum));
    td_wide squares = td_add(following->squares, td_div(td_mul(gap, gap), divisor));
    spread->count += following->count;
    spread->sum = td_add(spread->sum, sum);
    spread->squares = td_add(spread->squares, squares);
    return gap;
}

static void summarize_value(void *summary, const td_wide *row) {
    *(td_spread *)summary = (td_spread){.count = 1, .origin = row[0]};
}

static void merge_values(void *summary, const void *following) {
    extend(summary, following, divisor_of(summary, following));
}

static void summarize_pair(void *summary, const td_wide *row) {
    td_joint_spread *joint = summary;
    summarize_value(&joint->y, &row[0]);
    summarize_value(&joint->x, &row[1]);
    joint->products = td_widen(0);
}

static void merge_pairs(void *summary, const void *following) {
    td_joint_spread *joint = summary;
    const td_joint_spread *next = following;
    td_wide divisor = divisor_of(&joint->x, &next->x);
    td_wide y_gap = extend(&joint->y, &next->y, divisor);
    td_wide x_gap = extend(&joint->x, &next->x, divisor);
    td_wide products = td_add(next->products, td_div(td_mul(y_gap, x_gap), divisor));
    joint->products = td_add(joint->products, products);
}

const td_fold_rules td_spread_rules = {1, sizeof(td_spread), summarize_value, merge_values};
const td_fold_rules td_joint_spread_rules = {2, sizeof(td_joint_spread), summarize_pair,
                                             merge_pairs};

double td_spread_mean(const td_spread *spread) {
    return td_narrow(td_add(spread->origin, td_div(spread->sum, td_widen(spread->count))));
}

td_wide td_spread_sample_variance(const td_spread *spread) {
    return td_div(spread->squares, td_widen(spread->count > 1 ? spread->count - 1 : NAN));
}
