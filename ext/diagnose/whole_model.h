/* What only the norm of the whole model shows. Each search is given the series of a line, which it
 * reorders, and starts out zeroed. */
#ifndef TD_WHOLE_MODEL_H
#define TD_WHOLE_MODEL_H
#include "ext/diagnose/model_norms.h"
#include "ext/statistics/order.h"

/* The first step at which all weights began to grow much faster than before. */
typedef struct td_quickening {
    bool is_found;
    td_model_metric metric;
    int64_t rank, step;
    double pace, earlier_pace; /* the growth of their norm in a step */
    double growth;             /* the factor by which it rose in the steps after */
} td_quickening;

/* Over steps. */
int td_find_quickening(td_quickening *first, td_model_series *series);

/* A rank whose gradients are all too large or too small, from `step` on. */
typedef struct td_odd_rank {
    td_model_metric metric;
    int64_t rank, step;
    double ratio; /* to the other ranks */
} td_odd_rank;

typedef struct td_odd_ranks {
    td_map found;   /* of td_odd_rank, by rank; complete after the end */
    td_map tallies; /* by rank */
    td_order sample;
} td_odd_ranks;

/* Over ranks. The end is given the result so far, and leaves only `found` to be freed. */
int td_vote_on_ranks(td_odd_ranks *self, td_model_series *series);
int td_end_votes(td_odd_ranks *self, int rc);

#endif
