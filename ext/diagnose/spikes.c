/* A spike is a value far above those before it. */
#include "ext/diagnose/anomaly.h"

#include <math.h>

/* The first values of a series have no past, and are measured against the others of its start. */
enum { SHORTEST_PAST = 3, START = 8 };

/* Whether the median can be as low as `bound`. It spares most values a sort. */
static bool is_half_below(const td_point *points, size_t count, double bound) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++)
        below += points[i].value <= bound;
    return 2 * below + 1 >= count;
}

static int judge_point(td_anomaly_search *search, const td_series *series, size_t point) {
    size_t window = (size_t)search->criteria->window;
    size_t first = point > window ? point - window : 0;
    size_t end = point >= SHORTEST_PAST ? point : series->count < START ? series->count : START;
    const td_point *points = series->points;
    double value = points[point].value;
    if (value == 0 || !is_half_below(points + first, end - first, value / search->criteria->ratio))
        return SQLITE_OK;

    /* A zero is a layer at rest, and no measure of one at work. */
    for (size_t i = first; i < end; i++)
        if (i != point && points[i].value > 0 && !td_sample_add(&search->sample, &points[i], 1))
            return SQLITE_NOMEM;
    if (search->sample.count == 0) return SQLITE_OK;
    td_baseline usual = td_baseline_of(&search->sample);
    if (usual.count > point) usual.count = point;
    return value > usual.median ? td_propose(search, series, point, value, usual) : SQLITE_OK;
}

static int judge_spikes(td_anomaly_search *search, const td_series *series) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && series->count >= SHORTEST_PAST && i < series->count; i++)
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
