/* Finds the first op with a wrong result on each rank, and its cause. Then it sorts the ranks, so
 * that the one where the error began comes before those that only received it. */
#ifndef TD_DIVERGENCE_H
#define TD_DIVERGENCE_H
#include "ext/compare/pair/match.h"

#define TD_NOTHING_COMPARED                                                                        \
    "the runs have no output in common; they may need a mapping, or other pairs of ranks or steps"

typedef struct td_divergence {
    td_rank_step rank_step;
    int64_t seq;
    td_text op, golden_op, name, module, source, cause, reason;
    int distance; /* from the origin, as far as this rank alone can tell */
} td_divergence;

/* An op that only one run has, and that may have changed the data. */
typedef struct td_unpaired_op {
    td_buffer key;
    uint64_t result; /* a digest of its size and extremes */
} td_unpaired_op;

/* It starts out zeroed but for `run`, the target. */
typedef struct td_divergences {
    td_run *run;
    td_divergence *found;
    size_t count, capacity;
    td_map ranks;     /* those in `found`, whose texts are in its arena */
    int64_t compared; /* how many results had evidence */

    /* These describe the current dump. */
    bool has_received, has_run_backward;
    td_unpaired_op extra, missing;
} td_divergences;

/* Call it for each op of each dump in turn, in rising order of steps. */
int td_divergences_watch(td_divergences *all, const td_op_matches *call);
bool td_divergences_have(const td_divergences *all, int64_t rank);
/* Sorts `found`, the origin first. */
void td_divergences_sort(td_divergences *all);
void td_divergences_free(td_divergences *all);

#endif
