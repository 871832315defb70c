/* Finds on each rank the first op whose result is wrong, says why, and tells the origin among them
 * from the ranks that were only reached. */
#ifndef TD_DIVERGENCE_H
#define TD_DIVERGENCE_H
#include "ext/compare/pair/match.h"

typedef struct td_divergence {
    td_moment moment;
    int64_t seq;
    td_text op, golden_op, name, module, source, cause, reason;
    int distance; /* from the origin, as far as this rank alone can tell */
} td_divergence;

/* An op that only one run has, and that may have changed the data. */
typedef struct td_stray {
    td_buffer key;
    uint64_t result;
} td_stray;

/* It starts out zeroed but for `run`, the target. */
typedef struct td_divergences {
    td_run *run;
    td_divergence *found;
    size_t count, capacity;
    td_map ranks;     /* those in `found`, whose texts are in its arena */
    int64_t compared; /* how many results had evidence */

    /* Of the rank and step in hand: */
    bool has_received, has_run_backward;
    td_stray extra, missing;
} td_divergences;

/* Shows it the ops of each rank and step in turn, the steps rising. */
int td_divergences_watch(td_divergences *all, const td_op_matches *call);
bool td_divergences_have(const td_divergences *all, int64_t rank);
/* Sorts `found`, the origin first. */
void td_divergences_sort(td_divergences *all);
void td_divergences_free(td_divergences *all);

#endif
