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

/* Each check reads with its reader. Its end, which is given the result so far, adds to `found`. It
 * follows every beginning, and the check starts out zeroed. */
typedef struct td_replica_check {
    td_map *found;
    td_map rank_indexes;
    size_t ranks;
    int64_t first_target, targets, highest_target; /* of the round, and of the file */
    struct td_replica_history *histories; /* by target of the round, tensor and rank index */
    struct td_replica *members;
    struct td_rank_index *recent; /* by place in the last series */
} td_replica_check;

/* Over ranks. The reader is zeroed if there is nothing to check. A large job takes further
 * readings, which the end does. */
int td_begin_replica_check(td_db *db, td_replica_check *self, td_map *found,
                           td_series_reader *reader);
int td_end_replica_check(td_db *db, td_replica_check *self, const td_scope *scope, int rc);

typedef struct td_parameter_check {
    td_db *db;
    td_map *found;
    td_map stuck;        /* violations, if their gradients prove to be large enough */
    double least_moving; /* the smallest gradient of a weight that moves */
} td_parameter_check;

/* Over steps. */
td_series_reader td_begin_parameter_check(td_db *db, td_parameter_check *self, td_map *found);
int td_end_parameter_check(td_parameter_check *self, int rc);

/* It starts out zeroed. */
typedef struct td_violations {
    td_violation *items;
    size_t count, capacity;
    td_arena texts;
} td_violations;

/* Lists those of `found` in order of time, and within a stage the largest first. */
int td_list_violations(td_db *db, const td_map *found, td_violations *list);
void td_violations_free(td_violations *list);
const char *td_invariant_name(td_invariant rule);

#endif
