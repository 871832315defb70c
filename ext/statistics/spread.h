/* Mergeable summaries of how values, and pairs of values, lie around their means. */
#ifndef TD_SPREAD_H
#define TD_SPREAD_H
#include "ext/statistics/fold.h"

/* Values are measured from the first of them, so a common offset costs no precision. */
typedef struct td_spread {
    double count;
    td_wide origin;
    td_wide sum;     /* of distances from the origin */
    td_wide squares; /* of distances from the mean */
} td_spread;

typedef struct td_joint_spread {
    td_spread y, x;
    td_wide products; /* of the distances of y and x from their means */
} td_joint_spread;

extern const td_fold_rules td_spread_rules;       /* rows are (x) */
extern const td_fold_rules td_joint_spread_rules; /* rows are (y, x) */

double td_spread_mean(const td_spread *spread);
td_wide td_spread_sample_variance(const td_spread *spread); /* NaN for a single value */

#endif
