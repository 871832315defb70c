/* The tensors of dumps and monitors, from one scan of trend_data. A map shows each value over its
 * tensor's median, which is known only at the end, so the scan keeps the chosen values for a
 * replay. In SQL the same takes several sorts of the table, and many times as long as its load. */
#ifndef TD_REPORT_SURVEY_H
#define TD_REPORT_SURVEY_H
#include "ext/report/tensors/bins.h"
#include "loaders/base/spool.h"
#include "loaders/store/reading.h"

#include <math.h>

/* A value is the magnitude of its metric's statistic, and NaN if it has none. */
typedef struct td_reading {
    struct td_tensor *tensor;
    double value;
    bool has_nan, has_inf;
} td_reading;

/* Of some readings. Those with an infinite element have no part in `least` and `peak`. */
typedef struct td_extremes {
    double least, peak; /* NaN if there is none */
    int64_t with_nan, with_inf;
} td_extremes;

typedef struct td_tensor {
    struct td_metric *metric;
    int64_t target_id;
    int64_t first_rank, first_step; /* where it was first seen */

    double *sample; /* of its values in the whole run, without zeros and infinities */
    size_t sample_capacity, sampled;
    double median;              /* NaN if the sample is empty */
    int64_t first_nonzero_step; /* a zero before it, as of a new bias, is no fall */

    bool is_chosen; /* it has a reading in the chosen ranks and steps, of which the rest tells */
    td_extremes extremes;
    int64_t rank, step; /* of its first NaN, or else of its peak */

    const char *name, *layer, *call; /* `layer` and `call` may be NULL */
    int64_t vpp_stage, micro_step, seq;
    size_t row;                    /* in the map of layers */
    struct td_tensor_curve *curve; /* NULL unless the page lists it */
} td_tensor;

typedef struct td_metric {
    int64_t id;
    const char *name, *statistic;
    bool is_dump;
    td_bins ranks, steps; /* the chosen ones; they are not settled */
    td_tensor **tensors;  /* the chosen ones, in order of execution */
    size_t tensor_count, tensor_capacity;
    size_t index;       /* among the metrics */
    size_t last_moment; /* the number of moments when it last had a chosen reading */
} td_metric;

/* The readings of one rank and step. */
typedef struct td_moment {
    int64_t rank, step;
    size_t readings;
} td_moment;

/* Starts out zeroed. */
typedef struct td_survey {
    td_map metrics; /* of td_metric, by id */
    td_map tensors; /* of td_tensor, by the ids of its target and metric */
    td_moment *moments;
    size_t moment_count, moment_capacity;
    td_spool readings; /* those of all moments, in turn */
    uint64_t random;
} td_survey;

int td_survey_take(td_survey *survey, td_db *db, const td_scope *chosen);
void td_survey_free(td_survey *survey);

#define TD_NO_EXTREMES ((td_extremes){.least = NAN, .peak = NAN})
void td_extremes_add(td_extremes *extremes, const td_reading *reading);

#endif
