#include "ext/diagnose/baseline.h"

#include <math.h>

static const double MAD_TO_DEVIATION = 1.4826;
static const double QUARTILE_TO_DEVIATION = 2.219; /* of the differences between two values */
static const double WIDEST_RATIO = 1e30;
static const double LEAST_SPREAD = 0.05;
static const double NOISE_BIN = 0.004;
static const double MOST_NOISE = 0.75; /* a hundredfold is six deviations even so */

bool td_sample_add(td_order *sample, const td_point *points, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!td_order_add(sample, points[i].value)) return false;
    return true;
}

static double median(td_order *sample) {
    size_t count = sample->count;
    return td_order_at(sample, (count - 1) / 2) / 2 + td_order_at(sample, count / 2) / 2;
}

double td_log_ratio(double value, double base) {
    if (value == base) return 0;
    double ratio = value / base;
    if (!(ratio < WIDEST_RATIO)) return log(WIDEST_RATIO);
    return log(ratio > 1 / WIDEST_RATIO ? ratio : 1 / WIDEST_RATIO);
}

double td_distance(double value, td_baseline usual) {
    return fabs(td_log_ratio(value == 0 ? usual.resolution / 2 : value, usual.median));
}

static bool is_rounded(double value) {
    double units = value / TD_MONITOR_RESOLUTION;
    return units > 0.5 && fabs(units - round(units)) < 1e-9;
}

td_baseline td_baseline_of(td_order *sample) {
    td_baseline usual = {.median = median(sample), .count = sample->count};
    double least = LEAST_SPREAD;
    if (is_rounded(td_order_at(sample, usual.count / 2))) {
        usual.resolution = TD_MONITOR_RESOLUTION;
        least = fmax(least, usual.resolution / 2 / usual.median);
    }
    /* Each deviation takes the place of its value, so there is room for it. */
    td_order_clear(sample);
    for (size_t i = 0; i < usual.count; i++)
        (void)td_order_add(sample, fabs(td_log_ratio(sample->values[i], usual.median)));
    usual.spread = fmax(least, MAD_TO_DEVIATION * median(sample));
    td_order_clear(sample);
    return usual;
}

/* Half of the values must then lie within a certain factor of their median. */
bool td_may_score(td_order *sample, double value, double score) {
    double middle = median(sample);
    if (value <= middle) return false;
    double factor = exp(td_log_ratio(value, middle) / score / MAD_TO_DEVIATION) * (1 + TD_ROUNDING);
    if (!(factor < WIDEST_RATIO)) return true;
    size_t within = 0;
    for (size_t i = 0; i < sample->count; i++)
        within += sample->values[i] <= middle * factor && sample->values[i] * factor >= middle;
    return 2 * within >= sample->count;
}

typedef struct histogram {
    uint64_t bins[1024];
    uint64_t count;
} histogram;

static void add_change(histogram *noise, double from, double to) {
    const size_t last = TD_COUNT(noise->bins) - 1;
    double change = fabs(td_log_ratio(to, from));
    /* Constants would pass for proof that there is no noise. */
    if (change == 0) return;
    size_t bin = (size_t)(change / NOISE_BIN);
    noise->bins[bin < last ? bin : last]++;
    noise->count++;
}

static int add_changes(void *noises, const td_series *series) {
    histogram *noise = td_map_put(noises, TD_KEY(series->key.metric_id), sizeof *noise);
    if (!noise) return SQLITE_NOMEM;
    const td_point *points = series->points;
    for (size_t i = 1; i < series->count; i++) {
        add_change(noise, points[i - 1].value, points[i].value);
        if (i > 1 && series->axis == TD_OVER_RANKS)
            add_change(noise, points[i - 2].value, points[i].value);
    }
    return SQLITE_OK;
}

td_series_reader td_noise_reader(td_map *noises) {
    return (td_series_reader){.visit = add_changes, .context = noises};
}

/* A rank that is off in everything is in two of three pairs among three ranks, so this takes their
 * lower quartile. Among two ranks it is in all, and only the limit saves it. */
double td_noise_spread(const td_map *noises, int64_t metric_id) {
    enum { FEWEST_CHANGES = 64 }; /* in fewer, those of the fault itself may be the majority */
    const histogram *noise = td_map_find(noises, TD_KEY(metric_id));
    if (!noise || noise->count < FEWEST_CHANGES) return 0;
    size_t bin = 0;
    for (uint64_t seen = noise->bins[0]; seen < noise->count / 4; seen += noise->bins[bin])
        bin++;
    return fmin(QUARTILE_TO_DEVIATION * (double)bin * NOISE_BIN, MOST_NOISE);
}
