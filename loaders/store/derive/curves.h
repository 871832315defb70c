/* Settles which value of a curve is the latest for its rank, name and step, and keeps those as the
 * rows of trend_data under the metric `curve`. Any file may overrule any other, so this is done
 * when all are stored, and only from the first step on that has changed. */
#ifndef TD_DERIVE_CURVES_H
#define TD_DERIVE_CURVES_H
#include "loaders/store/insert/targets.h"
#include "loaders/store/rollup/rollup.h"
#include "loaders/store/sources/summary.h"

/* It starts out zeroed. */
typedef struct td_stale_curves {
    td_map first_steps; /* by rank */
    bool are_merged;    /* some come from a shard */
} td_stale_curves;

#define TD_ALL_CURVE_STEPS (-INT64_MAX)

/* Notes that points of this rank and step were added or removed. */
int td_stale_curves_note(td_stale_curves *stale, int64_t rank, int64_t step);

/* The summary gets the rows that trend_data gains, and a warning where two runs may be mixed. */
int td_derive_curves(td_targets *targets, td_rollup *rollup, td_stale_curves *stale,
                     td_summary *summary);
/* Whether a merge has made micro-steps for curves that two shards have. They are unused now. */
int td_curves_left_targets(td_db *db, bool *has_left);

#endif
