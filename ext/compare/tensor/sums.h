/* The arithmetic of a comparison: all that the metrics need, gathered in one pass. */
#ifndef TD_SUMS_H
#define TD_SUMS_H
#include "loaders/read/tensor/element.h"

#include <stdint.h>

/* The caller sets `is_single` and zeroes the rest. */
typedef struct td_sums {
    bool is_single; /* relative errors are worked out in float32 */
    double products, target_squares, golden_squares, difference_squares;
    double largest_target, largest_golden, largest_difference, largest_error;
    int64_t beyond_1e3, beyond_5e3; /* relative errors of at least 0.001 and 0.005 */
    int64_t nonfinite_mismatches, opposite_infinities;
} td_sums;

/* Where either side is not finite, both become 0, which adds to no sum. */
void td_sums_add(td_sums *sums, double target[TD_RUN], double golden[TD_RUN]);
/* The relative error of one pair of numbers, which need not be finite. */
double td_relative_error(double target, double golden, bool is_single);

#endif
