/* A rank outlier is a value far from those that the other ranks have in the same step. */
#include "ext/diagnose/anomaly.h"

#include <math.h>
#include <stdlib.h>

/* Among this many ranks, one more or less hardly moves the baseline, so one serves for all. */
enum { MANY_RANKS = 32 };

/* More than half of the values lie within half as many spreads of their median. */
enum { SPREADS_OF_A_MINORITY = 3 };

static bool spans(const td_series *series, double ratio) {
    double least = INFINITY;
    double most = 0;
    for (const td_point *point = series->points; point < series->points + series->count; point++) {
        if (point->value < least) least = point->value;
        if (point->value > most) most = point->value;
    }
    return most > 0 && most >= least * ratio;
}

/* Two stages of a pipeline are two camps of one size, and neither is odd. Of only two ranks that
 * disagree, the larger is taken for the odd one. */
static bool is_in_minority(const td_series *series, const td_point *point, td_baseline usual) {
    if (usual.count == 1) return point->value > usual.median;
    long majority = 0;
    for (const td_point *peer = series->points; peer < series->points + series->count; peer++) {
        bool is_ally = fabs(td_log_ratio(peer->value, point->value)) <
                       fabs(td_log_ratio(peer->value, usual.median));
        majority += is_ally ? -1 : 1;
    }
    return majority > 0;
}

static int judge_among_many(td_anomaly_search *search, const td_series *peers) {
    if (!td_sample_add(&search->sample, peers->points, peers->count)) return SQLITE_NOMEM;
    td_baseline usual = td_baseline_of(&search->sample);
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && usual.median > 0 && i < peers->count; i++) {
        const td_point *point = &peers->points[i];
        if (!td_stands_out(search->criteria, point->value, usual)) continue;
        double distance = fabs(td_log_ratio(point->value, usual.median));
        if (distance >= SPREADS_OF_A_MINORITY * usual.spread || is_in_minority(peers, point, usual))
            rc = td_propose(search, peers, i, point->value, usual);
    }
    return rc;
}

/* Whether half of the others are so far from the point, on one side, that their median may be. */
static bool is_far_from_half(const td_series *peers, const td_point *point, double ratio) {
    size_t below = 0, above = 0;
    for (const td_point *peer = peers->points; peer < peers->points + peers->count; peer++) {
        below += peer->value * ratio <= point->value * (1 + TD_ROUNDING);
        above += point->value * ratio <= peer->value * (1 + TD_ROUNDING);
    }
    return 2 * (below > above ? below : above) + 1 >= peers->count;
}

static int judge_among_few(td_anomaly_search *search, const td_series *peers) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && peers->count > 1 && i < peers->count; i++) {
        const td_point *point = &peers->points[i];
        if (!is_far_from_half(peers, point, search->criteria->ratio)) continue;
        if (!td_sample_add(&search->sample, peers->points, i) ||
            !td_sample_add(&search->sample, point + 1, peers->count - i - 1))
            return SQLITE_NOMEM;
        td_baseline usual = td_baseline_of(&search->sample);
        if (usual.median > 0 && td_stands_out(search->criteria, point->value, usual) &&
            is_in_minority(peers, point, usual))
            rc = td_propose(search, peers, i, point->value, usual);
    }
    return rc;
}

static size_t count_of_one_form(const td_point *points, size_t most) {
    size_t count = 0;
    while (count < most && points[count].form_id == points->form_id)
        count++;
    return count;
}

static int by_form_and_rank(const void *first, const void *second) {
    const td_point *a = first, *b = second;
    return a->form_id != b->form_id ? TD_COMPARE(a->form_id, b->form_id)
                                    : TD_COMPARE(a->place, b->place);
}

/* The stages of a pipeline use the same names for other things, which their shapes betray. */
static int judge_ranks(td_anomaly_search *search, const td_series *series) {
    if (!spans(series, search->criteria->ratio)) return SQLITE_OK;
    int (*judge)(td_anomaly_search *, const td_series *) =
        series->count >= MANY_RANKS ? judge_among_many : judge_among_few;
    if (count_of_one_form(series->points, series->count) == series->count)
        return judge(search, series);

    td_point *sorted = malloc(series->count * sizeof *sorted);
    if (!sorted) return SQLITE_NOMEM;
    memcpy(sorted, series->points, series->count * sizeof *sorted);
    qsort(sorted, series->count, sizeof *sorted, by_form_and_rank);
    td_series peers = *series;
    int rc = SQLITE_OK;
    for (size_t first = 0; rc == SQLITE_OK && first < series->count; first += peers.count) {
        peers.points = sorted + first;
        peers.count = count_of_one_form(peers.points, series->count - first);
        rc = judge(search, &peers);
    }
    free(sorted);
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
