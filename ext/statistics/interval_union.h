/* Intervals that come and go in any order, and the length of their union.
 * A change takes O(log n) in expectation, and one that is undone leaves no rounding error. */
#ifndef TD_INTERVAL_UNION_H
#define TD_INTERVAL_UNION_H
#include "ext/statistics/wide.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct td_interval {
    td_wide start, end; /* finite, and the start is the lesser */
} td_interval;

/* Starts out zeroed. */
typedef struct td_interval_union {
    struct td_interval_union_node *root;
    uint64_t random;
} td_interval_union;

/* Each returns false if memory is out, after which `tree` can only be freed. */
bool td_interval_union_add(td_interval_union *tree, td_interval interval);
bool td_interval_union_remove(td_interval_union *tree,
                              td_interval interval); /* one that was added */

td_wide td_interval_union_covered(const td_interval_union *tree);
void td_interval_union_free(td_interval_union *tree);

#endif
