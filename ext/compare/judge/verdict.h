/* trenddb's own verdict: whether a difference is more than rounding explains. Rounding errors flow
 * with the data, so the ops of a rank and step must be judged in the order in which they ran. */
#ifndef TD_VERDICT_H
#define TD_VERDICT_H
#include "ext/compare/options/tolerance.h"
#include "ext/compare/pair/match.h"

extern const char *const td_verdict_names[TD_VERDICTS];

/* It starts out zeroed but for `tolerances`. */
typedef struct td_judge {
    const td_tolerances *tolerances;
    struct td_judged_tensor *recent; /* a hash table of recent results */
    td_precision coarsest;           /* of the types whose rounding may have reached this point */
    td_precision of_all_steps, of_earlier_steps;
    double noise;                         /* the size of the errors that have lately passed */
    double backward_norm, backward_count; /* the largest of the latest backward's tensors */
    bool has_diverged, has_passed_threshold;
    bool has_chosen;   /* a router has picked among scores that carry a narrow type's rounding */
    bool has_rerouted; /* and something since has shown that it picked otherwise */
    int64_t steps;     /* how many have begun */
} td_judge;

/* Begins a rank and step. */
int td_judge_begin(td_judge *judge, bool is_new_step);
/* Fills in the verdicts of matches that have been measured. */
void td_judge_op(td_judge *judge, const td_op_matches *call);
void td_judge_free(td_judge *judge);

#endif
