#include "ext/diagnose/baseline.h"

#include <math.h>
#include <stdlib.h>

static const double MAD_TO_DEVIATION = 1.4826;
static const double QUARTILE_TO_DEVIATION = 2.219; /* of the differences between two values */
static const double WIDEST_RATIO = 1e30;
static const double LEAST_SPREAD = 0.05;
static const double NOISE_BIN = 0.004;
static const double MOST_NOISE = 0.75; /* a hundredfold is six deviations even so */

bool td_sample_add(td_sample *sample, const td_point *points, size_t count) {
    if (!TD_RESERVE(sample->values, sample->capacity, sample->count + count)) return false;
    for (size_t i = 0; i < count; i++)
        sample->values[sample->count++] = points[i].value;
    return true;
}

static int ascending(const void *a, const void *b) {
    return TD_COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

double td_log_ratio(double value, double base) {
    if (value == base) return 0;
    return log(fmax(fmin(value / base, WIDEST_RATIO), 1 / WIDEST_RATIO));
}

double td_distance(double value, td_baseline usual) {
    return fabs(td_log_ratio(value == 0 ? usual.resolution / 2 : value, usual.median));
}

static bool is_rounded(double value) {
    double units = value / TD_MONITOR_RESOLUTION;
    return units > 0.5 && fabs(units - round(units)) < 1e-9;
}

td_baseline td_baseline_of(td_sample *sample) {
    td_baseline usual = {.median = median(sample->values, sample->count), .count = sample->count};
    double least = LEAST_SPREAD;
    if (is_rounded(sample->values[sample->count / 2])) {
        usual.resolution = TD_MONITOR_RESOLUTION;
        least = fmax(least, usual.resolution / 2 / usual.median);
    }
    for (size_t i = 0; i < sample->count; i++)
        sample->values[i] = fabs(td_log_ratio(sample->values[i], usual.median));
    usual.spread = fmax(least, MAD_TO_DEVIATION * median(sample->values, sample->count));
    sample->count = 0;
    return usual;
}

static void add_change(td_noise *noise, double from, double to) {
    const size_t last = TD_COUNT(noise->bins) - 1;
    double change = fabs(td_log_ratio(to, from));
    /* Constants would pass for proof that there is no noise. */
    if (change == 0) return;
    size_t bin = (size_t)(change / NOISE_BIN);
    noise->bins[bin < last ? bin : last]++;
    noise->count++;
}

void td_noise_add(td_noise *noise, const td_series *series) {
    const td_point *points = series->points;
    for (size_t i = 1; i < series->count; i++) {
        add_change(noise, points[i - 1].value, points[i].value);
        if (i > 1 && series->axis == TD_OVER_RANKS)
            add_change(noise, points[i - 2].value, points[i].value);
    }
}

/* A rank that is off in everything is in two of three pairs among three ranks, so this takes their
 * lower quartile. Among two ranks it is in all, and only the limit saves it. */
double td_noise_spread(const td_noise *noise) {
    enum { FEWEST_CHANGES = 64 }; /* in fewer, those of the fault itself may be the majority */
    if (noise->count < FEWEST_CHANGES) return 0;
    size_t bin = 0;
    for (uint64_t seen = noise->bins[0]; seen < noise->count / 4; seen += noise->bins[bin])
        bin++;
    return fmin(QUARTILE_TO_DEVIATION * (double)bin * NOISE_BIN, MOST_NOISE);
}
