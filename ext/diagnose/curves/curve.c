#include "ext/diagnose/curves/curve.h"

#include <stdlib.h>

/* The median difference between two normal values is this many times their deviation. */
static const double MEDIAN_DIFFERENCE = 0.954;

int td_track_make(td_track *track, const td_logged_curve *curve, td_logged quantity,
                  bool (*is_left_out)(const td_logged_curve *curve, size_t row)) {
    *track = (td_track){calloc(curve->count + 1, sizeof *track->logs),
                        calloc(curve->count + 1, sizeof *track->rows), 0};
    if (!track->logs || !track->rows) return SQLITE_NOMEM;
    for (size_t row = 0; row < curve->count; row++) {
        double value = curve->rows[row].values[quantity];
        if (!isfinite(value) || value <= 0 || (is_left_out && is_left_out(curve, row))) continue;
        track->logs[track->count] = log(value);
        track->rows[track->count++] = row;
    }
    return SQLITE_OK;
}

void td_track_free(td_track *track) {
    free(track->logs);
    free(track->rows);
}

static int ascending(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double quantile_of(double *values, size_t count, double quantile) {
    qsort(values, count, sizeof *values, ascending);
    double place = quantile * (double)(count - 1);
    return (values[(size_t)floor(place)] + values[(size_t)ceil(place)]) / 2;
}

static size_t sample_size(size_t count) {
    return count < TD_LONGEST_WINDOW ? count : TD_LONGEST_WINDOW;
}

double td_track_quantile(const td_track *track, size_t first, size_t end, double quantile) {
    double sample[TD_LONGEST_WINDOW];
    size_t size = sample_size(end - first);
    for (size_t i = 0; i < size; i++)
        sample[i] = track->logs[first + i * (end - first) / size];
    return quantile_of(sample, size, quantile);
}

double td_track_noise(const td_track *track, size_t first, size_t end) {
    if (end - first < 2) return 0;
    double sample[TD_LONGEST_WINDOW];
    size_t differences = end - first - 1;
    size_t size = sample_size(differences);
    for (size_t i = 0; i < size; i++) {
        const double *point = &track->logs[first + i * differences / size];
        sample[i] = fabs(point[1] - point[0]);
    }
    return quantile_of(sample, size, 0.5) / MEDIAN_DIFFERENCE;
}

td_curve_event *td_curve_add_event(const td_logged_curve *curve, const char *kind,
                                   td_logged quantity, size_t row) {
    td_curve_events *events = curve->events;
    if (!TD_RESERVE(events->items, events->capacity, events->count + 1)) return NULL;
    events->items[events->count] = (td_curve_event){
        .kind = kind,
        .rank = curve->rank,
        .step = curve->rows[row].step,
        .peak_step = TD_NO_INT,
        .recovered_step = TD_NO_INT,
        .value = NAN,
        .baseline = NAN,
        .grad_ratio = NAN,
        .points = 1,
        .name = curve->names[quantity],
    };
    return &events->items[events->count++];
}
