/* A rank outlier is a value far from those that the other ranks have in the same step. */
#include "ext/diagnose/anomaly.h"

#include <math.h>

/* Among this many ranks, one more or less hardly moves the baseline, so one serves for all. */
enum { MANY_RANKS = 32 };

static bool spans(const td_series *series, double ratio) {
    double least = INFINITY;
    double most = 0;
    for (const td_point *point = series->points; point < series->points + series->count; point++) {
        if (point->value < least) least = point->value;
        if (point->value > most) most = point->value;
    }
    return most > 0 && most >= least * ratio;
}

/* The stages of a pipeline use the same names for other things, which their shapes betray. */
static bool add_peers(td_sample *sample, const td_series *series, const td_point *point,
                      bool includes_it) {
    for (const td_point *peer = series->points; peer < series->points + series->count; peer++) {
        bool is_peer = peer->form_id == point->form_id && (includes_it || peer != point);
        if (is_peer && !td_sample_add(sample, peer, 1)) return false;
    }
    return true;
}

/* Two stages of a pipeline are two camps of one size, and neither is odd. Of only two ranks that
 * disagree, the larger is taken for the odd one. */
static bool is_in_minority(const td_series *series, const td_point *point, td_baseline usual) {
    if (usual.count == 1) return point->value > usual.median;
    long majority = 0;
    for (const td_point *peer = series->points; peer < series->points + series->count; peer++) {
        if (peer->form_id != point->form_id) continue;
        bool is_ally = fabs(td_log_ratio(peer->value, point->value)) <
                       fabs(td_log_ratio(peer->value, usual.median));
        majority += is_ally ? -1 : 1;
    }
    return majority > 0;
}

static int judge_ranks(td_anomaly_search *search, const td_series *series) {
    if (!spans(series, search->criteria->ratio)) return SQLITE_OK;
    bool is_shared = series->count >= MANY_RANKS;
    td_baseline usual = {0};
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < series->count; i++) {
        const td_point *point = &series->points[i];
        if (!is_shared || i == 0 || point->form_id != point[-1].form_id) {
            if (!add_peers(&search->sample, series, point, is_shared)) return SQLITE_NOMEM;
            usual = search->sample.count > 0 ? td_baseline_of(&search->sample) : (td_baseline){0};
        }
        if (usual.median > 0 && td_stands_out(search->criteria, point->value, usual) &&
            is_in_minority(series, point, usual))
            rc = td_propose(search, series, i, point->value, usual);
    }
    return rc;
}

static void group_by_rank(td_anomalies *found) {
    for (size_t i = 0; i < found->count; i++)
        found->items[i].incident = found->items[i].key.rank;
}

const td_detector td_outlier_detector = {
    .rule = "robust",
    .axis = TD_OVER_RANKS,
    .is_robust = true,
    .judge = judge_ranks,
    .group = group_by_rank,
    .dates_exactly = true,
};
