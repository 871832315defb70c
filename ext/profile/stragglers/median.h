/* Medians of one list of values after another. Of two middle values they take the lower, so that
 * the usual time is that of the fast ranks even if half of all are slow. */
#ifndef TD_STRAGGLERS_MEDIAN_H
#define TD_STRAGGLERS_MEDIAN_H
#include "ext/statistics/order.h"

/* Starts out zeroed. A failed allocation is remembered, so one check at the end is enough. */
typedef struct td_median {
    td_order values;
    bool failed;
} td_median;

static inline void td_median_add(td_median *median, double value) {
    if (!median->failed) median->failed = !td_order_add(&median->values, value);
}

static inline void td_median_clear(td_median *median) {
    td_order_free(&median->values);
    median->values = (td_order){0};
}

/* Ends the list, and gives its median, or 0 if it is empty. */
static inline double td_median_take(td_median *median) {
    size_t count = median->failed ? 0 : median->values.count;
    double value = count > 0 ? td_order_at(&median->values, (count - 1) / 2) : 0;
    td_median_clear(median);
    return value;
}

/* The median without one occurrence of `own`. The list must have that value and another. */
static inline double td_median_of_others(td_median *median, double own) {
    if (median->failed) return 0;
    size_t middle = (median->values.count - 2) / 2;
    double value = td_order_at(&median->values, middle);
    return own > value ? value : td_order_at(&median->values, middle + 1);
}

#endif
