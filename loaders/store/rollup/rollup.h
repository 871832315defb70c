/* Keeps step_summary, layer_summary and target_summary current. Whatever inserts or deletes rows of
 * trend_data tells it of each. It adds them up in memory, and writes the changes when that is full
 * and at the end. */
#ifndef TD_ROLLUP_H
#define TD_ROLLUP_H
#include "loaders/store/rollup/changes.h"

/* What the summaries take from a row of trend_data. */
typedef struct td_rollup_row {
    int64_t rank, step, target, metric;
    int64_t item; /* or TD_NO_INT */
    double norm;  /* NaN for NULL */
    bool has_nan, has_inf;
} td_rollup_row;

/* The changes to one table that are not yet written. */
typedef struct td_changes {
    td_map by_key;
    td_change *latest, *of_metric[16];
    bool is_paused; /* they are dropped instead */
} td_changes;

/* It starts out zeroed but for `db`. */
typedef struct td_rollup {
    td_db *db;
    td_changes tables[TD_GROUPINGS];
    td_map layers; /* the names that the changes refer to */
    int64_t rows;  /* how many it has been told of */
    bool has_removed;
    bool must_rebuild; /* rows that it was told of were rolled back */
} td_rollup;

int td_rollup_add(td_rollup *rollup, const td_rollup_row *row);
/* These two tell of the rows that `from` finds. It is what follows FROM, and has trend_data. */
int td_rollup_add_stored(td_rollup *rollup, const char *from, td_tuple arguments);
int td_rollup_remove_stored(td_rollup *rollup, const char *from, td_tuple arguments);

/* Writes the changes. The rows that lose their greatest norm are left for td_rollup_finish. */
int td_rollup_flush(td_rollup *rollup);
/* Forgets the changes, and stays usable. */
void td_rollup_free(td_rollup *rollup);

#endif
