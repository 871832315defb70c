/* What must hold exactly in any healthy run, however noisy, and where it did not. */
#ifndef TD_INVARIANT_H
#define TD_INVARIANT_H
#include "ext/diagnose/baseline.h"

typedef enum td_invariant {
    TD_REPLICAS_DIFFER,
    TD_GRADIENT_STOPPED,
    TD_WEIGHT_STUCK,
    TD_STATE_LOST,
} td_invariant;

typedef struct td_violation {
    td_invariant rule;
    td_row_key key; /* a row that shows it */
    int64_t step;   /* where it began */
    double value, expected;
    int64_t ranks; /* that have it */
    int64_t peers; /* the replicas that do not */
    int64_t steps; /* that it lasted, or TD_NO_INT */
    td_site site;
} td_violation;

/* `found` is a map of td_violation. It keeps the earliest of each rule, metric and target, and adds
 * up their ranks, so that it does not grow with the number of ranks. */
int td_add_violation(td_map *found, td_violation violation);

typedef int td_invariant_check(td_db *db, const td_scope *scope, td_map *found);
td_invariant_check td_check_replicas, td_check_parameters;

#endif
