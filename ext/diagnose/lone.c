/* A lone spike is a gradient that jumped while those of the parameters beside it did not. A batch
 * reaches a parameter through its neighbours, so their ratio is far steadier than either is. */
#include "ext/diagnose/anomaly.h"

#include <math.h>
#include <stdlib.h>

/* The parameters on each side, in the order of the model. */
enum { BESIDE = 2, ROW = 2 * BESIDE + 1 };

/* Fewer steps tell too little of how far a ratio goes by itself, and in the first steps the
 * parameters are still finding their size. */
enum { FEWEST_STEPS = 16, SHORTEST_PAST = 8 };

/* The least rise over the steps next to it, over every neighbour, and over the highest ratio to the
 * closest neighbour. */
static const double CLEAR_RISE = 2;
static const double LEAST_SPREAD = 0.05;

typedef struct kept_series {
    td_series series;
    td_point *points;
    size_t capacity;
} kept_series;

/* The last series of one metric. The middle one is judged, and those that are absent are empty. */
typedef struct row {
    kept_series kept[ROW];
} row;

/* The log ratio of two gradients, or NAN if either is absent or rounded too much. */
static double log_ratio_at(const td_series *own, const td_series *other, size_t point) {
    if (point >= other->count || own->points[point].place != other->points[point].place) return NAN;
    double value = own->points[point].value;
    double beside = other->points[point].value;
    return fmin(value, beside) >= TD_CLEARLY_RECORDED ? td_log_ratio(value, beside) : NAN;
}

/* What `other` makes usual for the point; its count is 0 if that is unknown. It takes the mean and
 * the standard deviation, which unlike the MAD see that a ratio now and then jumps. */
static td_baseline expect_from(const td_series *own, const td_series *other, size_t point,
                               size_t reach) {
    double now = log_ratio_at(own, other, point);
    double sum = 0, squares = 0, highest = -INFINITY;
    size_t count = 0;
    for (size_t i = point > reach ? point - reach : 0; i <= point + reach && i < own->count; i++) {
        double difference = log_ratio_at(own, other, i) - now;
        if (i == point || isnan(difference)) continue;
        sum += difference;
        squares += difference * difference;
        highest = fmax(highest, difference);
        count++;
    }
    if (count < FEWEST_STEPS) return (td_baseline){0};
    double mean = sum / (double)count;
    double variance = (squares - sum * mean) / (double)(count - 1);
    double value = own->points[point].value;
    return (td_baseline){.median = value * exp(mean),
                         .spread = sqrt(fmax(variance, LEAST_SPREAD * LEAST_SPREAD)),
                         .highest = value * exp(highest),
                         .count = count};
}

/* The neighbour with the steadiest ratio gives the baseline. */
static int judge_point(td_anomaly_search *search, const row *all, size_t point) {
    const td_series *own = &all->kept[BESIDE].series;
    double value = own->points[point].value;
    td_baseline usual = {.spread = INFINITY};
    for (size_t i = 0; i < ROW; i++) {
        if (i == BESIDE) continue;
        td_baseline expected =
            expect_from(own, &all->kept[i].series, point, (size_t)search->criteria->window / 2);
        if (expected.count == 0) continue;
        if (value < CLEAR_RISE * expected.median) return SQLITE_OK;
        if (expected.spread < usual.spread) usual = expected;
    }
    if (usual.count == 0 || value < CLEAR_RISE * usual.highest) return SQLITE_OK;
    if (!td_stands_out(search->criteria, value, usual)) return SQLITE_OK;
    return td_propose(search, own, point, value, usual);
}

/* Judges the middle series, and moves all along. The last place is then empty. */
static int advance(td_anomaly_search *search, row *all) {
    const td_series *own = &all->kept[BESIDE].series;
    int rc = SQLITE_OK;
    /* The first parameter is an embedding, whose gradient depends on how often tokens repeat. */
    size_t end = all->kept[BESIDE - 1].series.count > 0 ? own->count : 0;
    for (size_t i = SHORTEST_PAST; rc == SQLITE_OK && i + 1 < end; i++) {
        const td_point *now = &own->points[i];
        if (now->value >= CLEAR_RISE * sqrt(now[-1].value * now[1].value))
            rc = judge_point(search, all, i);
    }
    kept_series oldest = all->kept[0];
    memmove(all->kept, all->kept + 1, (ROW - 1) * sizeof *all->kept);
    oldest.series.count = 0;
    all->kept[ROW - 1] = oldest;
    return rc;
}

static int drain(td_anomaly_search *search, row *all) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < ROW; i++)
        rc = advance(search, all);
    return rc;
}

static int judge_lone(td_anomaly_search *search, const td_series *series) {
    if (series->stage != TD_OWN_GRADIENTS && series->stage != TD_REDUCED_GRADIENTS)
        return SQLITE_OK;
    row *all = td_map_put(&search->kept, TD_KEY(series->key.metric_id), sizeof *all);
    if (!all) return SQLITE_NOMEM;
    kept_series *last = &all->kept[ROW - 1];
    int rc = advance(search, all);
    if (rc != SQLITE_OK) return rc;
    if (!TD_RESERVE(last->points, last->capacity, series->count)) return SQLITE_NOMEM;
    memcpy(last->points, series->points, series->count * sizeof *last->points);
    last->series = *series;
    last->series.points = last->points;
    return SQLITE_OK;
}

static int finish_lone(td_anomaly_search *search, int rc) {
    for (row *all = td_map_first(&search->kept); all; all = td_map_next(all)) {
        if (rc == SQLITE_OK) rc = drain(search, all);
        for (size_t i = 0; i < ROW; i++)
            free(all->kept[i].points);
    }
    td_map_free(&search->kept);
    return rc;
}

const td_detector td_lone_detector = {
    .rule = "lone",
    .axis = TD_OVER_STEPS,
    .is_robust = true,
    .ignores_noise = true,
    .judge = judge_lone,
    .finish = finish_lone,
    .group = td_group_by_time,
    .dates_exactly = true,
};
