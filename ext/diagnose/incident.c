#include "ext/diagnose/incident.h"

#include <math.h>
#include <stdlib.h>

typedef int comparison(const td_anomaly *a, const td_anomaly *b);

static double tenfold(void) {
    return log(10);
}

static int compare_series(const td_anomaly *a, const td_anomaly *b) {
    if (a->key.rank != b->key.rank) return TD_COMPARE(a->key.rank, b->key.rank);
    if (a->key.metric_id != b->key.metric_id) return TD_COMPARE(a->key.metric_id, b->key.metric_id);
    return TD_COMPARE(a->key.target_id, b->key.target_id);
}

static int by_series(const void *first, const void *second) {
    const td_anomaly *a = first, *b = second;
    int order = compare_series(a, b);
    return order ? order : TD_COMPARE(a->key.step, b->key.step);
}

static int by_step(const void *first, const void *second) {
    const td_anomaly *a = first, *b = second;
    return a->key.step != b->key.step ? TD_COMPARE(a->key.step, b->key.step) : by_series(a, b);
}

static void sort(td_anomaly *items, size_t count, int (*compare)(const void *, const void *)) {
    qsort(items, count, sizeof *items, compare);
}

void td_group_by_time(td_anomalies *found) {
    enum { CONTINUES = -1, BEGINS };
    td_anomaly *items = found->items;

    sort(items, found->count, by_series);
    for (size_t i = 0; i < found->count; i++) {
        bool continues = i > 0 && compare_series(&items[i - 1], &items[i]) == 0 &&
                         items[i - 1].key.step == items[i].previous_step;
        items[i].incident = continues ? CONTINUES : BEGINS;
    }

    /* Only what is strong prolongs an incident, or noise would join them all into one. */
    sort(items, found->count, by_step);
    int64_t incident = 0;
    int64_t reach = INT64_MIN;
    for (td_anomaly *anomaly = items; anomaly < items + found->count; anomaly++) {
        if (anomaly->incident == CONTINUES) continue;
        bool is_new = anomaly->previous_step > reach;
        bool is_strong = anomaly->strength >= tenfold() && anomaly->site.stage < TD_MOMENTS;
        if (is_new || is_strong) reach = anomaly->key.step;
        incident += is_new;
        anomaly->incident = incident;
    }

    sort(items, found->count, by_series);
    for (size_t i = 1; i < found->count; i++)
        if (items[i].incident == CONTINUES) items[i].incident = items[i - 1].incident;
}

static int by_incident(const void *first, const void *second) {
    return TD_COMPARE(((const td_anomaly *)first)->incident,
                      ((const td_anomaly *)second)->incident);
}

static int by_likelihood(const void *first, const void *second) {
    const td_anomaly *a = first, *b = second;
    if (a->peak != b->peak) return TD_COMPARE(b->peak, a->peak);
    if (a->incident != b->incident) return TD_COMPARE(a->incident, b->incident);
    if (a->may_be_origin != b->may_be_origin) return b->may_be_origin - a->may_be_origin;
    if (a->date != b->date) return TD_COMPARE(a->date, b->date);
    int order = td_site_compare(&a->site, &b->site);
    if (order != 0) return order;
    return a->strength != b->strength ? TD_COMPARE(b->strength, a->strength) : by_step(a, b);
}

/* An echo can be the stronger, but what is far weaker than the peak is noise that came first. */
static size_t weigh_incident(td_anomaly *items, size_t most, bool dates_exactly) {
    size_t count = 0;
    double peak = 0;
    for (; count < most && items[count].incident == items->incident; count++)
        peak = fmax(peak, items[count].strength);
    for (size_t i = 0; i < count; i++) {
        items[i].peak = peak;
        items[i].may_be_origin = items[i].strength >= fmin(peak / 2, tenfold());
        items[i].date = dates_exactly ? items[i].key.step : 0;
    }
    return count;
}

void td_rank_incidents(td_anomalies *found, bool dates_exactly) {
    td_anomaly *items = found->items;
    sort(items, found->count, by_incident);
    for (size_t i = 0; i < found->count;)
        i += weigh_incident(&items[i], found->count - i, dates_exactly);

    sort(items, found->count, by_likelihood);
    int64_t number = 0;
    int64_t previous = 0;
    for (size_t i = 0; i < found->count; i++) {
        items[i].is_origin = i == 0 || items[i].incident != previous;
        previous = items[i].incident;
        number += items[i].is_origin;
        items[i].incident = number;
    }
}
