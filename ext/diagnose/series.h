/* Reads trend_data as series: one target's values over the steps of a rank, or over the ranks of a
 * step. It follows the table's key and sorts nothing, and holds only some targets at a time. The
 * series of a dumped API follows its call (call_identity.h), and so may span several targets. */
#ifndef TD_SERIES_H
#define TD_SERIES_H
#include "ext/diagnose/causality.h"
#include "loaders/store/reading.h"

typedef enum td_axis { TD_OVER_STEPS, TD_OVER_RANKS } td_axis;

typedef struct td_selection {
    td_strings metric;     /* none selects all but a profile's */
    const char *statistic; /* NULL selects the norm, or the largest magnitude where it has none */
    td_scope scope;        /* only its rows are sought, so the tables need no narrowing */
    int64_t first_target, end_target; /* ids; an end of 0 is none */
} td_selection;

typedef struct td_point {
    double value;  /* a magnitude */
    int64_t place; /* its step, or its rank */
    int64_t form_id, target_id;
    uint64_t digest; /* of its norm, extremes and mean; only td_read_targets sets it */
} td_point;

typedef struct td_series {
    td_axis axis;
    td_row_key key; /* but for the place and the target */
    td_stage stage;
    const td_point *points; /* by place */
    size_t count;
} td_series;

typedef struct td_series_reader {
    td_axis axis;
    bool keeps_nonfinite;
    int (*visit)(void *context, const td_series *series);
    void *context;
} td_series_reader;

int td_read_series(td_db *db, const td_selection *selection, const td_series_reader *reader);

/* Visits each target with an array: its series in each of `metrics`, which may be empty. `metrics`
 * ends with NULL, and takes the place of those of the selection. */
int td_read_targets(td_db *db, const td_selection *selection, const char *const *metrics,
                    const td_series_reader *reader);

td_row_key td_series_key(const td_series *series, size_t point);

#endif
