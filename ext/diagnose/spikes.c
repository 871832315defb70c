/* A spike is a value far above those before it, or those around it. */
#include "ext/diagnose/anomaly.h"

#include <math.h>

/* The first values of a series have no past, and are measured against the others of its start. */
enum { SHORTEST_PAST = 3, START = 8 };

/* The neighbours of a value on each side. */
enum { NEAR = 3 };

/* The points from `first` up to `end`. */
typedef struct stretch {
    size_t first, end;
} stretch;

static stretch clip(const td_series *series, size_t point, size_t back, size_t end) {
    return (stretch){point > back ? point - back : 0, end < series->count ? end : series->count};
}

static size_t count_above(const td_series *series, stretch among, double bound) {
    size_t count = 0;
    for (size_t i = among.first; i < among.end; i++)
        count += series->points[i].value > bound;
    return count;
}

/* The MAD is blind to rare high values, so this tells how high the series goes by itself. The next
 * few values may belong to the same spike. */
static double highest_around(const td_series *series, size_t point, size_t window) {
    stretch around = clip(series, point, window, point + 1 + window);
    size_t last_own = point < SHORTEST_PAST ? point : point + NEAR;
    double highest = 0;
    for (size_t i = around.first; i < around.end; i++)
        if ((i < point || i > last_own) && series->points[i].value > highest)
            highest = series->points[i].value;
    return highest;
}

/* Proposes the point if it stands out among the others of the stretch, and then is SQLITE_DONE. */
static int judge_among(td_anomaly_search *search, const td_series *series, size_t point,
                       stretch among) {
    const td_point *points = series->points;
    /* A zero is a layer at rest, and no measure of one at work. */
    td_order_clear(&search->sample);
    for (size_t i = among.first; i < among.end; i++)
        if (i != point && points[i].value > 0 && !td_order_add(&search->sample, points[i].value))
            return SQLITE_NOMEM;
    double value = points[point].value;
    if (search->sample.count == 0 ||
        !td_may_score(&search->sample, value, search->criteria->threshold))
        return SQLITE_OK;

    td_baseline usual = td_baseline_of(&search->sample);
    if (usual.count > point) usual.count = point;
    if (!td_stands_out(search->criteria, value, usual)) return SQLITE_OK;
    usual.highest = highest_around(series, point, (size_t)search->criteria->window);
    int rc = td_propose(search, series, point, value, usual);
    return rc == SQLITE_OK ? SQLITE_DONE : rc;
}

static int judge_point(td_anomaly_search *search, const td_series *series, size_t point) {
    double bound = series->points[point].value / search->criteria->ratio;
    if (bound == 0) return SQLITE_OK;
    stretch past = clip(series, point, (size_t)search->criteria->window,
                        point < SHORTEST_PAST ? START : point);
    stretch near = clip(series, point, NEAR, point + 1 + NEAR);
    int rc = SQLITE_OK;
    /* Counting shows whether the median can be low enough, and spares most values a sort. */
    if (2 * count_above(series, past, bound) <= past.end - past.first + 1)
        rc = judge_among(search, series, point, past);
    /* A warm-up or a decay widens the past, but leaves a spike far above all its neighbours. */
    if (rc == SQLITE_OK && count_above(series, near, bound) <= 1)
        rc = judge_among(search, series, point, near);
    return td_done(rc);
}

static int judge_spikes(td_anomaly_search *search, const td_series *series) {
    if (series->count < SHORTEST_PAST) return SQLITE_OK;
    /* What is not far above the lowest value is not far above any. */
    double lowest = INFINITY;
    for (size_t i = 0; i < series->count; i++)
        if (series->points[i].value < lowest) lowest = series->points[i].value;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < series->count; i++)
        if (series->points[i].value / search->criteria->ratio >= lowest)
            rc = judge_point(search, series, i);
    return rc;
}

const td_detector td_spike_detector = {
    .rule = "robust",
    .axis = TD_OVER_STEPS,
    .is_robust = true,
    .judge = judge_spikes,
    .group = td_group_by_time,
    .dates_exactly = true,
};

/* msprobe's rules test each value against a running level, which one NaN spoils for good. */
typedef bool level_rule(double value, double level, double threshold);

static int judge_by_level(td_anomaly_search *search, const td_series *series, level_rule *fires) {
    double level = series->points[0].value;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < series->count; i++) {
        double value = series->points[i].value;
        if (fires(value, level, search->criteria->threshold))
            rc = td_propose(search, series, i, value, (td_baseline){.median = level, .count = i});
        level = 0.99 * level + 0.01 * value;
    }
    return rc;
}

static bool is_turbulent(double value, double level, double threshold) {
    return value > level * (1 + threshold);
}

static bool is_nan_or_large(double value, double level, double threshold) {
    (void)level;
    return isnan(value) || value > threshold;
}

static int judge_turbulence(td_anomaly_search *search, const td_series *series) {
    return judge_by_level(search, series, is_turbulent);
}

static int judge_nan(td_anomaly_search *search, const td_series *series) {
    return judge_by_level(search, series, is_nan_or_large);
}

static int check_turbulence(const td_criteria *criteria, td_error *err) {
    static const char *const statistics[] = {"norm", "mean", NULL};
    if (isnan(criteria->threshold))
        return td_fail(err, TD_MISUSE, "the rule turbulence needs a threshold, such as 0.5");
    if (td_text_is_among(td_text_of(criteria->of.statistic), statistics)) return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "the rule turbulence is for the statistics norm and mean");
}

const td_detector td_turbulence_detector = {
    .rule = "turbulence",
    .axis = TD_OVER_STEPS,
    .check = check_turbulence,
    .judge = judge_turbulence,
    .group = td_group_by_time,
    .dates_exactly = true,
};

const td_detector td_nan_detector = {
    .rule = "nan",
    .axis = TD_OVER_STEPS,
    .judge = judge_nan,
    .group = td_group_by_time,
    .dates_exactly = true,
};
