/* Intervals that come and go in any order, and the length of their union.
 * A change takes O(log n) in expectation, and one that is undone leaves no rounding error. */
#ifndef TD_TIMELINE_H
#define TD_TIMELINE_H
#include "ext/statistics/wide.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct td_interval {
    td_wide start, end; /* finite, and the start is the lesser */
} td_interval;

/* Starts out zeroed. */
typedef struct td_timeline {
    struct td_timeline_node *root;
    uint64_t random;
} td_timeline;

/* Each returns false if memory is out, after which `timeline` can only be freed. */
bool td_timeline_add(td_timeline *timeline, td_interval interval);
bool td_timeline_remove(td_timeline *timeline, td_interval interval); /* one that was added */

td_wide td_timeline_covered(const td_timeline *timeline);
void td_timeline_free(td_timeline *timeline);

#endif
