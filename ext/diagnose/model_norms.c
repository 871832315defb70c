#include "ext/diagnose/model_norms.h"

#include "ext/statistics/order.h"

#include <stdlib.h>

enum { STEPS_BEFORE = 16 };

/* A loss scaler begins at a thousand or more, and an unscaled gradient at about 1. */
static const double LEAST_SCALED_NORM = 100;

const char *const td_model_metric_names[TD_MODEL_METRICS + 1] = {
    [TD_GRAD_REDUCED] = "grad_reduced",       [TD_GRAD_UNREDUCED] = "grad_unreduced",
    [TD_PARAMETERS_GRAD] = "parameters_grad", [TD_ACTV_GRAD] = "actv_grad",
    [TD_BACKWARD_GRAD] = "backward",          [TD_PARAM_ORIGIN] = "param_origin",
    [TD_PARAM_UPDATED] = "param_updated",
};

/* Of one metric in one place. */
typedef struct td_model_sum {
    td_wide squares;
    td_model_norm total;
    td_order *norms; /* for a median, until the place ends */
    bool has_value, is_spoiled;
} sum;

static int add_row(void *context, size_t place, size_t metric, const td_row *row) {
    td_model_norms *self = context;
    struct td_model_sums *sums = &self->sums[metric];
    if (!TD_RESERVE(sums->items, sums->capacity, place + 1)) return SQLITE_NOMEM;
    while (sums->count <= place)
        sums->items[sums->count++] = (sum){0};

    sum *own = &sums->items[place];
    self->series[metric].metric_id = row->metric_id;
    own->total.tensors++;
    own->total.layout += (uint64_t)row->target_id * (1 + (uint64_t)row->form_id);
    own->is_spoiled |= row->has_nan || row->has_inf || isinf(row->value);
    if (!isfinite(row->value)) return SQLITE_OK;
    own->squares = td_add(own->squares, td_mul(td_widen(row->value), td_widen(row->value)));
    own->has_value = true;
    if (metric >= self->medians || isnan(row->norm) || row->norm == 0) return SQLITE_OK;
    if (!own->norms) own->norms = calloc(1, sizeof *own->norms);
    return own->norms && td_order_add(own->norms, row->norm) ? SQLITE_OK : SQLITE_NOMEM;
}

static void forget_norms(sum *own) {
    if (own->norms) td_order_free(own->norms);
    free(own->norms);
    own->norms = NULL;
}

static int end_place(void *context, size_t place, int64_t rank, int64_t step) {
    td_model_norms *self = context;
    for (size_t metric = 0; metric < TD_MODEL_METRICS; metric++) {
        if (place >= self->sums[metric].count) continue;
        sum *own = &self->sums[metric].items[place];
        own->total.rank = rank;
        own->total.step = step;
        own->total.norm = td_narrow(td_sqrt(own->squares));
        own->total.median_tensor = own->norms ? td_order_median(own->norms) : NAN;
        forget_norms(own);
    }
    return SQLITE_OK;
}

static int end_line(void *context) {
    td_model_norms *self = context;
    for (size_t metric = 0; metric < TD_MODEL_METRICS; metric++) {
        struct td_model_sums *sums = &self->sums[metric];
        td_model_series *series = &self->series[metric];
        if (!TD_RESERVE(series->norms, series->capacity, sums->count)) return SQLITE_NOMEM;
        series->metric = (td_model_metric)metric;
        series->count = 0;
        for (size_t i = 0; i < sums->count; i++)
            if (sums->items[i].has_value && !sums->items[i].is_spoiled)
                series->norms[series->count++] = sums->items[i].total;
        sums->count = 0;
    }
    return self->visit ? self->visit(self->context, self->series) : SQLITE_OK;
}

td_row_reader td_model_norms_reader(td_model_norms *self) {
    return (td_row_reader){td_model_metric_names, add_row, end_place, end_line, self};
}

void td_model_norms_free(td_model_norms *self) {
    for (size_t metric = 0; metric < TD_MODEL_METRICS; metric++) {
        for (size_t i = 0; i < self->sums[metric].count; i++)
            forget_norms(&self->sums[metric].items[i]);
        free(self->sums[metric].items);
        free(self->series[metric].norms);
    }
}

int td_model_median(const td_model_norm *norms, size_t count, double *median) {
    td_order sample = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++)
        fits = td_order_add(&sample, norms[i].norm);
    *median = td_order_median(&sample);
    td_order_free(&sample);
    return fits ? SQLITE_OK : SQLITE_NOMEM;
}

int td_model_past_of(const td_model_series *series, size_t index, td_model_past *past) {
    const td_model_norm *norms = series->norms;
    *past = (td_model_past){norms[series->count > 1 ? 1 : 0].norm, NAN, NAN};
    if (index == 0) return SQLITE_OK;
    size_t first = index > STEPS_BEFORE ? index - STEPS_BEFORE : 0;
    for (size_t i = first; i < index; i++)
        past->lowest = fmin(past->lowest, norms[i].norm);
    past->previous = norms[index - 1].norm;
    return td_model_median(norms + first, index - first, &past->usual);
}

bool td_model_is_scaled(const td_model_series *series) {
    return series->metric < TD_PARAM_ORIGIN && series->count > 0 &&
           series->norms->norm >= LEAST_SCALED_NORM;
}

static int by_layout_and_place(const void *first, const void *second) {
    const td_model_norm *a = first, *b = second;
    if (a->layout != b->layout) return TD_COMPARE(a->layout, b->layout);
    return a->rank != b->rank ? TD_COMPARE(a->rank, b->rank) : TD_COMPARE(a->step, b->step);
}

static size_t count_alike(const td_model_series *series, size_t first) {
    size_t end = first;
    while (end < series->count && series->norms[end].layout == series->norms[first].layout)
        end++;
    return end - first;
}

int td_visit_layouts(td_model_series *series, td_layout_visitor *visit, void *context) {
    if (count_alike(series, 0) < series->count)
        qsort(series->norms, series->count, sizeof *series->norms, by_layout_and_place);
    td_model_series part = *series;
    int rc = SQLITE_OK;
    for (size_t first = 0; rc == SQLITE_OK && first < series->count; first += part.count) {
        part.norms = series->norms + first;
        part.count = count_alike(series, first);
        rc = visit(context, &part);
    }
    return rc;
}
