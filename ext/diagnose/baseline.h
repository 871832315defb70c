/* What is usual for a magnitude. Faults multiply, so spreads are those of logarithms, scaled to be
 * the standard deviation where the noise is normal. */
#ifndef TD_BASELINE_H
#define TD_BASELINE_H
#include "ext/diagnose/series.h"

#define TD_MONITOR_RESOLUTION 1e-6 /* v1 rounds to six decimal places */

/* The least norm, or change of one, that the monitor's rounding cannot make or hide. */
#define TD_CLEARLY_RECORDED (100 * TD_MONITOR_RESOLUTION)

/* Values for a baseline. It starts out zeroed; set `count` to 0 to use it again. */
typedef struct td_sample {
    double *values;
    size_t count, capacity;
} td_sample;

typedef struct td_baseline {
    double median;
    double spread;     /* from the median absolute deviation */
    double resolution; /* to which the values were rounded, or 0 */
    double highest;    /* for a spike: the highest value around it; else 0 */
    size_t count;
} td_baseline;

bool td_sample_add(td_sample *sample, const td_point *points, size_t count);
/* The sample must not be empty, and is used up. */
td_baseline td_baseline_of(td_sample *sample);

/* The logarithm of value / base, kept finite where one is 0, infinite or NaN. */
double td_log_ratio(double value, double base);

/* The size of the log ratio of `value` to `usual`. */
double td_distance(double value, td_baseline usual);

/* How much neighbours usually differ in the series of one metric. A handful of values can agree by
 * chance, so no spread is believed to be less than this. It starts out zeroed. */
typedef struct td_noise {
    uint64_t bins[1024];
    uint64_t count;
} td_noise;

void td_noise_add(td_noise *noise, const td_series *series);
double td_noise_spread(const td_noise *noise);

#endif
