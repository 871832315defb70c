/* A drift is a series that ends far from where it began. */
#include "ext/diagnose/anomaly.h"

#include <math.h>

enum { SHORTEST_END = 3 };

/* The point from which the series stays away. Each is a vote for staying if it is clearly on the
 * far side, and the start of the best run of votes wins, so noise on either side cannot move it. */
static size_t find_onset(const td_series *series, td_baseline start, double change) {
    /* A slight trend before a steep change is no part of it. */
    double clearly = fmin(fmax(2 * start.spread, fabs(change) / 8), fabs(change) / 2);
    size_t onset = series->count - 1;
    long votes = 0;
    long most_votes = 0;
    for (size_t i = series->count; i-- > 0;) {
        double distance = td_log_ratio(series->points[i].value, start.median);
        votes += (change > 0 ? distance : -distance) > clearly ? 1 : -1;
        if (votes <= most_votes) continue;
        most_votes = votes;
        onset = i;
    }
    return onset;
}

static int judge_drift(td_anomaly_search *search, const td_series *series) {
    size_t size = series->count / 4;
    if (size > (size_t)search->criteria->window) size = (size_t)search->criteria->window;
    if (size < SHORTEST_END) size = SHORTEST_END;
    if (series->count < 2 * size) return SQLITE_OK;

    if (!td_sample_add(&search->sample, series->points, size)) return SQLITE_NOMEM;
    td_baseline start = td_baseline_of(&search->sample);
    /* Moments, and weights that begin at zero, have no level to leave. */
    bool accumulates = td_stage_is_weights(series->stage) || series->stage == TD_MOMENTS;
    if (start.median == 0 || (accumulates && series->points[0].value <= start.median / 2))
        return SQLITE_OK;

    if (!td_sample_add(&search->sample, series->points + series->count - size, size))
        return SQLITE_NOMEM;
    double end = td_baseline_of(&search->sample).median;
    if (!td_stands_out(search->criteria, end, start)) return SQLITE_OK;
    size_t onset = find_onset(series, start, td_log_ratio(end, start.median));
    return td_propose(search, series, onset, end, start);
}

/* What rises is one incident and what falls another. The optimizer's moments trail the gradients,
 * in a healthy run too, so they count only where nothing else moved. */
static void group_by_direction(td_anomalies *found) {
    bool are_all_moments = true;
    for (size_t i = 0; i < found->count; i++)
        are_all_moments &= found->items[i].site.stage == TD_MOMENTS;
    for (td_anomaly *drift = found->items; drift < found->items + found->count; drift++) {
        drift->incident = drift->value > drift->usual.median;
        if (drift->site.stage == TD_MOMENTS && !are_all_moments) drift->strength = 0;
    }
}

const td_detector td_drift_detector = {
    .rule = "robust",
    .axis = TD_OVER_STEPS,
    .is_robust = true,
    .judge = judge_drift,
    .group = group_by_direction,
};
