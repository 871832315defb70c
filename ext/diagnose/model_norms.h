/* The norm of all the gradients, or all the weights, of a rank in each step. A step in which one of
 * them is not finite has none. NAN stands for what is unknown. */
#ifndef TD_MODEL_NORMS_H
#define TD_MODEL_NORMS_H
#include "ext/diagnose/series.h"

typedef enum td_model_metric {
    TD_GRAD_REDUCED,
    TD_GRAD_UNREDUCED,
    TD_PARAMETERS_GRAD,
    TD_ACTV_GRAD,
    TD_BACKWARD_GRAD,
    TD_PARAM_ORIGIN,
    TD_PARAM_UPDATED,
    TD_MODEL_METRICS
} td_model_metric;

extern const char *const td_model_metric_names[TD_MODEL_METRICS + 1];

typedef struct td_model_norm {
    int64_t rank, step;
    double norm;          /* L2, over the tensors */
    double median_tensor; /* the median of their norms */
    int64_t tensors;
    uint64_t layout; /* the same on the ranks that have the same names and shapes */
} td_model_norm;

/* Those of one metric in one line, by place. */
typedef struct td_model_series {
    td_model_metric metric;
    int64_t metric_id;
    td_model_norm *norms;
    size_t count, capacity;
} td_model_series;

/* Adds up the rows of a line. It starts out zeroed, but for the first three members. */
typedef struct td_model_norms {
    size_t medians; /* the metrics before this one get `median_tensor` */
    /* Is given `series` at the end of each line, and may reorder them. May be NULL. */
    int (*visit)(void *context, td_model_series *series);
    void *context;
    td_model_series series[TD_MODEL_METRICS];
    struct td_model_sums {
        struct td_model_sum *items; /* by place */
        size_t count, capacity;
    } sums[TD_MODEL_METRICS];
} td_model_norms;

td_row_reader td_model_norms_reader(td_model_norms *self);
void td_model_norms_free(td_model_norms *self);

/* How the norm moved before one step of a series over steps. */
typedef struct td_model_past {
    double usual;    /* the median of the steps before; in the first, the norm of the second */
    double lowest;   /* of those */
    double previous; /* the last of those */
} td_model_past;

int td_model_past_of(const td_model_series *series, size_t index, td_model_past *past);
/* Whether the gradients of a series over steps carry a loss scale. */
bool td_model_is_scaled(const td_model_series *series);
/* The median of some norms. */
int td_model_median(const td_model_norm *norms, size_t count, double *median);

/* Reorders the series, and visits its part with each layout, which is still by place. */
typedef int td_layout_visitor(void *context, const td_model_series *part);
int td_visit_layouts(td_model_series *series, td_layout_visitor *visit, void *context);

#endif
