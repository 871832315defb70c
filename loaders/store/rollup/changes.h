/* Changes to the rows of a summary table, and writing them. */
#ifndef TD_CHANGES_H
#define TD_CHANGES_H
#include "loaders/base/db.h"
#include "loaders/store/rollup/tally.h"

typedef enum td_grouping { TD_PER_STEP, TD_PER_LAYER, TD_PER_TARGET, TD_GROUPINGS } td_grouping;

/* The key of a row. `step` is 0 for a target. */
typedef struct td_group {
    int64_t metric, step;
    union {
        int64_t rank, target;
        const void *layer; /* an entry of a map, whose key is the name; or NULL */
    };
} td_group;

typedef struct td_change {
    td_tally tally;
    int64_t item;      /* of a target's latest row, */
    const void *layer; /* and its layer */
} td_change;

/* `changes` maps td_group to td_change, and `has_removed` tells whether any takes rows away. A row
 * that loses its greatest norm is left stale. */
int td_changes_apply(td_db *db, td_grouping grouping, const td_map *changes, bool has_removed);

#endif
