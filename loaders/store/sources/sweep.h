/* Removes the rows that a write replaces or takes away, and notes what has to follow from that. */
#ifndef TD_SWEEP_H
#define TD_SWEEP_H
#include "loaders/store/derive/curves.h"
#include "loaders/store/reading.h"
#include "loaders/store/sources/names.h"

/* The key of a row of `coverage`. */
typedef struct td_coverage_key {
    int64_t rank, step, metric, source;
} td_coverage_key;

/* It starts out zeroed but for `db` and `rollup`. */
typedef struct td_sweeper {
    td_db *db;
    td_rollup *rollup;
    int64_t removed[TD_TABLE_COUNT]; /* rows, some of which may have been rolled back */
    td_unused_names names;
    td_stale_curves stale_curves;
    td_map profiled_ranks; /* those that have lost events */
    td_map vacated;        /* the removed td_coverage_keys whose place other files hold too */
    td_map target_ranges;  /* by td_coverage_key, the ids of its targets when they were last seen */
} td_sweeper;

/* Removes that row of `coverage`, and the rows that it stands for. Not for a profile. */
int td_sweeper_remove(td_sweeper *sweeper, td_coverage_key covered);
int td_sweeper_remove_source(td_sweeper *sweeper, int64_t source);
/* Removes the rows that a source has in some ranks and steps. */
int td_sweeper_remove_part(td_sweeper *sweeper, int64_t source, const td_scope *part);
/* Readies a source for what was appended to its file. `reread_step` may be TD_NO_INT. */
int td_sweeper_resume_source(td_sweeper *sweeper, int64_t source, int64_t reread_step);
/* Call it when all new rows are in place and summed up. Ids that were looked up before it may be
 * gone. */
int td_sweeper_finish(td_sweeper *sweeper);
void td_sweeper_free(td_sweeper *sweeper);

#endif
