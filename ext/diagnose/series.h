/* Reads trend_data as series: one target's values over the steps of a rank, or over the ranks of a
 * step. It follows the table's key and sorts nothing, and holds only some targets at a time. The
 * series of a dumped API follows its call (call_identity.h), and so may span several targets.
 *
 * Reading a row costs far more than judging it, so one reading serves any number of readers. A line
 * is the rank or the step in hand, and its places are its steps or its ranks. */
#ifndef TD_SERIES_H
#define TD_SERIES_H
#include "ext/diagnose/causality.h"
#include "ext/diagnose/row.h"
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
    int64_t target_id;
    uint64_t digest; /* as td_rows_digest; only in the `metrics` of a reader */
    uint32_t form_id;
    bool is_spoiled; /* by a NaN or an infinite element */
} td_point;

typedef struct td_series {
    td_axis axis;
    td_row_key key; /* but for the place and the target */
    td_stage stage;
    const td_point *points; /* by place */
    size_t count;
} td_series;

enum { TD_MOST_METRICS_TOGETHER = 5 };

/* Without `metrics`, it visits each series of the selection. With them, it visits each target with
 * an array: its series in each of those, which may be empty. The list ends with NULL. */
typedef struct td_series_reader {
    const char *const *metrics;
    bool keeps_spoiled;
    int (*visit)(void *context, const td_series *series);
    int (*end_line)(void *context); /* may be NULL */
    void *context;
} td_series_reader;

/* Sees each row of its metrics. A `metric` is an index into that list, and a `place` counts from 0
 * in each line. A line ends for it after it has for the readers of series. */
typedef struct td_row_reader {
    const char *const *metrics;
    int (*add)(void *context, size_t place, size_t metric, const td_row *row);
    int (*end_place)(void *context, size_t place, int64_t rank, int64_t step);
    int (*end_line)(void *context);
    void *context;
} td_row_reader;

enum { TD_MOST_SERIES_READERS = 5 };

/* What is zeroed is absent. */
typedef struct td_readers {
    td_axis axis;
    td_series_reader of_series[TD_MOST_SERIES_READERS];
    td_row_reader of_rows;
} td_readers;

int td_read_series(td_db *db, const td_selection *selection, const td_readers *readers);

td_row_key td_series_key(const td_series *series, size_t point);

#endif
