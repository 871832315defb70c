/* Removes the rows that a load replaces. Names that no row uses any more are deleted afterwards,
 * but only if a target is really gone, because that takes a scan of the whole file. */
#ifndef TD_SWEEP_H
#define TD_SWEEP_H
#include "loaders/base/db.h"
#include "loaders/store/derive/curves.h"

/* The key of a row of `coverage`. */
typedef struct td_coverage_key {
    int64_t rank, step, metric, source;
} td_coverage_key;

/* It starts out zeroed but for `db` and `rollup`. */
typedef struct td_sweeper {
    td_db *db;
    td_rollup *rollup;
    td_map removed; /* for each metric and target, one key that it had */
    bool must_sweep, has_removed_profile;
    td_stale_curves stale_curves;
} td_sweeper;

/* Removes that row of `coverage`, and the rows that it stands for. Not for a profile. */
int td_sweeper_remove(td_sweeper *sweeper, td_coverage_key covered);
int td_sweeper_remove_source(td_sweeper *sweeper, int64_t source);
/* Readies a source for what was appended to its file. `reread_step` may be TD_NO_INT. */
int td_sweeper_resume_source(td_sweeper *sweeper, int64_t source, int64_t reread_step);
/* Call it when all new rows are in place. Ids that were looked up before it may be gone. */
int td_sweeper_finish(td_sweeper *sweeper);
void td_sweeper_free(td_sweeper *sweeper);

#endif
