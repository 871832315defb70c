/* Merging parts of m and n values whose means are d apart adds d^2 m n / (m + n) to their squares.
 * Here that is gap^2 / divisor, with gap = d m n and divisor = m n (m + n): one division. */
#include "ext/statistics/spread.h"

#include <math.h>

_Static_assert(sizeof(td_joint_spread) <= sizeof(td_summary), "a fold must have room for it");

static td_wide divisor_of(const td_spread *first, const td_spread *second) {
    return (td_wide)first->count * second->count * (first->count + second->count);
}

/* Returns the gap between the two parts. */
static inline td_wide extend(td_spread *spread, const td_spread *following, td_wide divisor) {
    td_wide sum = following->sum + following->count * (following->origin - spread->origin);
    td_wide gap = spread->count * sum - following->count * spread->sum;
    spread->count += following->count;
    spread->sum += sum;
    spread->squares += following->squares + gap * gap / divisor;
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
    joint->products = 0;
}

static void merge_pairs(void *summary, const void *following) {
    td_joint_spread *joint = summary;
    const td_joint_spread *next = following;
    td_wide divisor = divisor_of(&joint->x, &next->x);
    td_wide y_gap = extend(&joint->y, &next->y, divisor);
    td_wide x_gap = extend(&joint->x, &next->x, divisor);
    joint->products += next->products + y_gap * x_gap / divisor;
}

const td_fold_rules td_spread_rules = {1, sizeof(td_spread), summarize_value, merge_values};
const td_fold_rules td_joint_spread_rules = {2, sizeof(td_joint_spread), summarize_pair,
                                             merge_pairs};

td_wide td_spread_mean(const td_spread *spread) {
    return spread->origin + spread->sum / spread->count;
}

td_wide td_spread_sample_variance(const td_spread *spread) {
    return spread->count > 1 ? spread->squares / (spread->count - 1) : NAN;
}
