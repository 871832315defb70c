/* What is usual for a magnitude. Faults multiply, so spreads are those of logarithms, scaled to be
 * the standard deviation where the noise is normal. */
#ifndef TD_BASELINE_H
#define TD_BASELINE_H
#include "ext/diagnose/series.h"
#include "ext/statistics/order.h"

#define TD_MONITOR_RESOLUTION 1e-6 /* v1 rounds to six decimal places */

/* The least norm, or change of one, that the monitor's rounding cannot make or hide. */
#define TD_CLEARLY_RECORDED (100 * TD_MONITOR_RESOLUTION)

/* A shortcut leaves this much room, so that it never decides what rounding could. */
#define TD_ROUNDING 1e-9

typedef struct td_baseline {
    double median;
    double spread;     /* from the median absolute deviation */
    double resolution; /* to which the values were rounded, or 0 */
    double highest;    /* for a spike: the highest value around it; else 0 */
    size_t count;
} td_baseline;

bool td_sample_add(td_order *sample, const td_point *points, size_t count);
/* The sample must not be empty, and is used up. */
td_baseline td_baseline_of(td_order *sample);

/* False only if `value` cannot be `score` spreads above the baseline. It spares the logarithms. */
bool td_may_score(td_order *sample, double value, double score);

/* The logarithm of value / base, kept finite where one is 0, infinite or NaN. */
double td_log_ratio(double value, double base);

/* The size of the log ratio of `value` to `usual`. */
double td_distance(double value, td_baseline usual);

/* How much neighbours usually differ in the series of each metric. A handful of values can agree by
 * chance, so no spread is believed to be less than this. The reader fills `noises`, an empty map.
 */
td_series_reader td_noise_reader(td_map *noises);
double td_noise_spread(const td_map *noises, int64_t metric_id);

#endif
