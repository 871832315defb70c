/* A multiset of doubles, none of them NaN, that finds values by their position in sorted order.
 *
 * An aggregate adds all its values before the first lookup, so an array serves, sorted only where a
 * lookup needs it: O(n) in all. A window function changes the values between lookups. At the first
 * such change they move into a tree: O(log n) for each change or lookup. */
#ifndef TD_ORDER_H
#define TD_ORDER_H
#include "ext/statistics/order_tree.h"
#include "ext/statistics/wide.h"

#include <stdint.h>

/* Starts out zeroed. */
typedef struct td_order {
    size_t count;
    enum { TD_ORDER_COLLECTING, TD_ORDER_SELECTING, TD_ORDER_IN_TREE } phase;
    double *values;
    bool *settled; /* for each value: no greater one is before it, and no lesser one after */
    size_t values_capacity, settled_capacity;
    uint64_t random;
    td_order_tree tree;
} td_order;

/* Each returns false if memory is out, after which `order` can only be freed. */
bool td_order_add(td_order *order, double value);
bool td_order_remove(td_order *order, double value); /* one occurrence, if there is one */

/* The `nth` smallest value, counted from 0. There must be one. */
double td_order_at(td_order *order, size_t nth);
double td_order_median(td_order *order); /* NaN if there are no values */
size_t td_order_count_below(td_order *order, double bound);
/* Interpolates linearly; any step towards an infinity reaches it. NaN if there are no values,
 * or between the two infinities. */
td_wide td_order_percentile(td_order *order, double percent);
void td_order_clear(td_order *order); /* keeps its array for the next values */
void td_order_free(td_order *order);

#endif
