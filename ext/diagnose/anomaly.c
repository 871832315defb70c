#include "ext/diagnose/anomaly.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ANOMALIES = 1 << 17 };

/* A baseline of few values tells little, so it takes a larger ratio. By their number. */
static const double ratios_among_few[] = {10, 10, 4, 3};

static int strongest_first(const void *a, const void *b) {
    return TD_COMPARE(((const td_anomaly *)b)->strength, ((const td_anomaly *)a)->strength);
}

static void drop_weaker_half(td_anomaly_search *search) {
    td_anomalies *found = search->found;
    qsort(found->items, found->count, sizeof *found->items, strongest_first);
    found->count /= 2;
    search->is_full = true;
    search->weakest = found->items[found->count].strength;
    search->seen = 0;
}

bool td_stands_out(const td_criteria *criteria, double value, td_baseline usual) {
    double strength = td_distance(value, usual);
    double ratio = criteria->ratio;
    if (usual.count < TD_COUNT(ratios_among_few))
        ratio = fmax(ratio, ratios_among_few[usual.count]);
    return strength >= criteria->threshold * usual.spread && strength >= log(ratio);
}

int td_propose(td_anomaly_search *search, const td_series *series, size_t point, double value,
               td_baseline usual) {
    td_anomalies *found = search->found;
    double strength = td_distance(value, usual);
    if (found->count == MOST_ANOMALIES) drop_weaker_half(search);
    if (search->is_full && strength <= search->weakest) return SQLITE_OK;

    if (!TD_RESERVE(found->items, found->capacity, found->count + 1)) return SQLITE_NOMEM;
    found->items[found->count++] = (td_anomaly){
        .key = td_series_key(series, point),
        .previous_step = td_series_key(series, point > 0 ? point - 1 : 0).step,
        .value = value,
        .usual = usual,
        .strength = strength,
    };
    return SQLITE_OK;
}

static int visit(void *context, const td_series *series) {
    td_anomaly_search *search = context;
    return search->detector->judge(search, series);
}

static int end_line(void *context) {
    td_anomaly_search *search = context;
    return search->detector->finish ? search->detector->finish(search, SQLITE_OK) : SQLITE_OK;
}

td_series_reader td_anomaly_reader(td_anomaly_search *search) {
    return (td_series_reader){.keeps_spoiled = !search->detector->is_robust,
                              .visit = visit,
                              .end_line = end_line,
                              .context = search};
}

/* Only now is the noise of each metric known. Returns whether the anomaly stands. */
static bool settle_score(const td_anomaly_search *search, const td_map *noises,
                         td_anomaly *anomaly) {
    if (!search->detector->is_robust) {
        anomaly->score = anomaly->value / anomaly->usual.median;
        return true;
    }
    if (!search->detector->ignores_noise)
        anomaly->usual.spread =
            fmax(anomaly->usual.spread, td_noise_spread(noises, anomaly->key.metric_id));
    anomaly->score = anomaly->strength / anomaly->usual.spread;
    return td_stands_out(search->criteria, anomaly->value, anomaly->usual);
}

static int keep_those_that_stand(td_db *db, const td_anomaly_search *search, const td_map *noises) {
    td_anomalies *found = search->found;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        td_anomaly anomaly = found->items[i];
        if (!settle_score(search, noises, &anomaly)) continue;
        int rc = td_site_recall(db, anomaly.key, &found->sites, &anomaly.site);
        if (rc != SQLITE_OK) return rc;
        /* It holds squares, and would outrank the gradient that it echoes. */
        if (td_text_is(anomaly.site.metric, "exp_avg_sq")) anomaly.strength /= 2;
        if (anomaly.site.is_signal || !search->detector->is_robust) found->items[kept++] = anomaly;
    }
    found->count = kept;
    return SQLITE_OK;
}

int td_end_search(td_db *db, td_anomaly_search *search, const td_map *noises, int rc) {
    const td_detector *detector = search->detector;
    if (detector->finish) rc = detector->finish(search, rc);
    if (rc == SQLITE_OK) rc = keep_those_that_stand(db, search, noises);
    if (rc == SQLITE_OK && search->found->count > 0) {
        detector->group(search->found);
        td_rank_incidents(search->found, detector->dates_exactly);
    }
    td_order_free(&search->sample);
    return rc;
}

int td_find_anomalies(td_db *db, const td_detector *detector, const td_criteria *criteria,
                      td_anomalies *found) {
    td_anomaly_search search = {.detector = detector, .criteria = criteria, .found = found};
    td_map noises = {0};
    td_readers readers = {detector->axis, .of_series = {td_anomaly_reader(&search)}};
    if (detector->is_robust && !detector->ignores_noise)
        readers.of_series[1] = td_noise_reader(&noises);
    int rc = td_end_search(db, &search, &noises, td_read_series(db, &criteria->of, &readers));
    td_map_free(&noises);
    return rc;
}

void td_anomalies_free(td_anomalies *found) {
    free(found->items);
    td_map_free(&found->sites);
}
