/* A multiset of doubles, none of them NaN, that finds values by rank.
 *
 * An aggregate adds all its values and then asks, and is served by an array that is only sorted
 * where a question needs it: O(n) in all. A window goes on to change what it asked about, and at
 * that point the values move into a tree: O(log n) for each change or question. */
#ifndef TD_RANKS_H
#define TD_RANKS_H
#include "ext/statistics/order_tree.h"
#include "ext/statistics/wide.h"

#include <stdint.h>

/* Starts out zeroed. */
typedef struct td_ranks {
    size_t count;
    enum { TD_RANKS_COLLECTING, TD_RANKS_SELECTING, TD_RANKS_IN_TREE } phase;
    double *values;
    bool *settled; /* for each value: no greater one is before it, and no lesser one after */
    size_t values_capacity, settled_capacity;
    uint64_t random;
    td_rank_tree tree;
} td_ranks;

/* Each returns false if memory is out, after which `ranks` can only be freed. */
bool td_ranks_add(td_ranks *ranks, double value);
bool td_ranks_remove(td_ranks *ranks, double value); /* one occurrence, if there is one */

/* The value that has `rank` others before it. There must be one. */
double td_ranks_at(td_ranks *ranks, size_t rank);
size_t td_ranks_count_below(td_ranks *ranks, double bound);
/* Interpolates linearly; any step towards an infinity reaches it. NaN if there are no values,
 * or between the two infinities. */
td_wide td_ranks_percentile(td_ranks *ranks, double percent);
void td_ranks_free(td_ranks *ranks);

#endif
