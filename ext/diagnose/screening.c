#include "ext/diagnose/screening.h"

#include "ext/diagnose/queries.sql.h"
#include "ext/diagnose/whole_model.h"

#include <stdlib.h>

/* A spike with a low score counts if the whole model jumped with it. */
static const td_criteria spike_criteria = {
    .window = TD_ANOMALY_WINDOW, .threshold = 4.5, .ratio = TD_ANOMALY_RATIO};
static const td_criteria lone_criteria = {
    .window = TD_ANOMALY_WINDOW, .threshold = TD_ANOMALY_THRESHOLD, .ratio = 3};
static const td_criteria usual_criteria = {
    .window = TD_ANOMALY_WINDOW, .threshold = TD_ANOMALY_THRESHOLD, .ratio = TD_ANOMALY_RATIO};

/* The ends of a record are these parts of it, and no longer than this. */
enum { FIRST_PART = 4, LAST_PART = 8, LONGEST_END = 16 };

static const td_model_context unknown_model = {NAN, {NAN, NAN, NAN}, NAN, NAN, NAN, false};

typedef struct screener {
    td_db *db;
    td_selection selection;
    td_screening *screening;
    td_map violations;
    td_anomaly_search searches[TD_RANK_OUTLIERS + 1];
    td_quickening quickening;
    td_odd_ranks odd_ranks;
} screener;

/* Telling what the model did */

static size_t end_size(const td_model_series *series, size_t part) {
    return series->count / part < LONGEST_END ? series->count / part + 1 : LONGEST_END;
}

/* What holds for all the anomalies of a line in one metric. */
static int describe_line(const td_model_series *series, td_axis axis, td_model_context *model) {
    if (axis == TD_OVER_RANKS)
        return td_model_median(series->norms, series->count, &model->typical);
    size_t last = end_size(series, LAST_PART);
    model->is_scaled = td_model_is_scaled(series);
    int rc = td_model_median(series->norms, end_size(series, FIRST_PART), &model->first);
    if (rc != SQLITE_OK) return rc;
    return td_model_median(series->norms + series->count - last, last, &model->last);
}

static int compare_step(const void *step, const void *norm) {
    return TD_COMPARE(*(const int64_t *)step, ((const td_model_norm *)norm)->step);
}

static int describe_step(const td_model_series *series, int64_t step, td_model_context *model) {
    const td_model_norm *now =
        bsearch(&step, series->norms, series->count, sizeof *now, compare_step);
    if (!now) return SQLITE_OK;
    model->norm = now->norm;
    return td_model_past_of(series, (size_t)(now - series->norms), &model->past);
}

static int describe_metric(td_anomaly_search *search, const td_model_series *series, int64_t line) {
    td_axis axis = search->detector->axis;
    td_model_context of_line = unknown_model;
    int rc = describe_line(series, axis, &of_line);
    for (size_t i = search->seen; rc == SQLITE_OK && i < search->found->count; i++) {
        td_anomaly *one = &search->found->items[i];
        int64_t its_line = axis == TD_OVER_STEPS ? one->key.rank : one->key.step;
        if (its_line != line || one->key.metric_id != series->metric_id) continue;
        one->model = of_line;
        one->has_model = true;
        if (axis == TD_OVER_STEPS) rc = describe_step(series, one->key.step, &one->model);
    }
    return rc;
}

static int describe_new_anomalies(td_anomaly_search *search, const td_model_series *series) {
    if (search->seen == search->found->count) return SQLITE_OK;
    bool is_over_steps = search->detector->axis == TD_OVER_STEPS;
    int rc = SQLITE_OK;
    for (const td_model_series *one = series; rc == SQLITE_OK && one < series + TD_MODEL_METRICS;
         one++)
        if (one->count > 0)
            rc = describe_metric(search, one, is_over_steps ? one->norms->rank : one->norms->step);
    search->seen = search->found->count;
    return rc;
}

/* What is found of the whole model */

static int add_of_model(td_anomalies *found, td_model_metric metric, td_anomaly anomaly) {
    if (!TD_RESERVE(found->items, found->capacity, found->count + 1)) return SQLITE_NOMEM;
    anomaly.key.target_id = anomaly.incident = TD_NO_INT;
    anomaly.site = (td_site){.metric = td_text_of(td_model_metric_names[metric]),
                             .vpp_stage = TD_NO_INT,
                             .micro_step = TD_NO_INT};
    found->items[found->count++] = anomaly;
    return SQLITE_OK;
}

static td_anomaly anomaly_at(int64_t rank, int64_t step, double value, double usual, double score) {
    return (td_anomaly){
        .key = {.rank = rank, .step = step}, .value = value, .usual.median = usual, .score = score};
}

static int note_loss_scale(td_anomalies *found, const td_model_series *series) {
    for (const td_model_series *one = series; found->count == 0 && one < series + TD_MODEL_METRICS;
         one++) {
        if (!td_model_is_scaled(one)) continue;
        const td_model_norm *first = one->norms;
        return add_of_model(found, one->metric,
                            anomaly_at(first->rank, first->step, first->norm, NAN, NAN));
    }
    return SQLITE_OK;
}

static int note_quickening(td_anomalies *found, const td_quickening *first) {
    if (!first->is_found) return SQLITE_OK;
    return add_of_model(
        found, first->metric,
        anomaly_at(first->rank, first->step, first->pace, first->earlier_pace, first->growth));
}

static int note_odd_ranks(td_anomalies *found, const td_map *odd_ranks) {
    int rc = SQLITE_OK;
    for (const td_odd_rank *odd = td_map_first(odd_ranks); rc == SQLITE_OK && odd;
         odd = td_map_next(odd))
        rc = add_of_model(found, odd->metric, anomaly_at(odd->rank, odd->step, odd->ratio, 1, NAN));
    return rc;
}

/* The two readings */

static td_series_reader begin_search(screener *self, td_screening_kind kind,
                                     const td_detector *detector, const td_criteria *criteria) {
    self->searches[kind] = (td_anomaly_search){
        .detector = detector, .criteria = criteria, .found = &self->screening->anomalies[kind]};
    return td_anomaly_reader(&self->searches[kind]);
}

static int end_rank(void *context, td_model_series *series) {
    screener *self = context;
    int rc = note_loss_scale(&self->screening->anomalies[TD_LOSS_SCALE], series);
    for (int kind = TD_SPIKES; rc == SQLITE_OK && kind <= TD_DRIFTS; kind++)
        rc = describe_new_anomalies(&self->searches[kind], series);
    return rc == SQLITE_OK ? td_find_quickening(&self->quickening, series) : rc;
}

static int read_over_steps(screener *self) {
    td_map noises = {0};
    td_parameter_check parameters;
    td_model_norms model = {.visit = end_rank, .context = self};
    const td_readers readers = {
        TD_OVER_STEPS,
        {
            td_noise_reader(&noises),
            begin_search(self, TD_SPIKES, &td_spike_detector, &spike_criteria),
            begin_search(self, TD_LONE_SPIKES, &td_lone_detector, &lone_criteria),
            begin_search(self, TD_DRIFTS, &td_drift_detector, &usual_criteria),
            td_begin_parameter_check(self->db, &parameters, &self->violations),
        },
        td_model_norms_reader(&model),
    };
    int rc =
        td_end_parameter_check(&parameters, td_read_series(self->db, &self->selection, &readers));
    td_model_norms_free(&model);
    for (int kind = TD_SPIKES; kind <= TD_DRIFTS; kind++)
        rc = td_end_search(self->db, &self->searches[kind], &noises, rc);
    td_map_free(&noises);
    if (rc != SQLITE_OK) return rc;
    return note_quickening(&self->screening->anomalies[TD_QUICKENING], &self->quickening);
}

static int end_step(void *context, td_model_series *series) {
    screener *self = context;
    int rc = describe_new_anomalies(&self->searches[TD_RANK_OUTLIERS], series);
    return rc == SQLITE_OK ? td_vote_on_ranks(&self->odd_ranks, series) : rc;
}

static int read_over_ranks(screener *self) {
    td_map noises = {0};
    td_replica_check replicas = {0};
    td_model_norms model = {.medians = TD_PARAMETERS_GRAD + 1, .visit = end_step, .context = self};
    td_series_reader replica_reader;
    int rc = td_begin_replica_check(self->db, &replicas, &self->violations, &replica_reader);
    const td_readers readers = {
        TD_OVER_RANKS,
        {
            td_noise_reader(&noises),
            begin_search(self, TD_RANK_OUTLIERS, &td_outlier_detector, &usual_criteria),
            replica_reader,
        },
        td_model_norms_reader(&model),
    };
    if (rc == SQLITE_OK) rc = td_read_series(self->db, &self->selection, &readers);
    td_model_norms_free(&model);
    rc = td_end_replica_check(self->db, &replicas, &self->selection.scope, rc);
    rc = td_end_search(self->db, &self->searches[TD_RANK_OUTLIERS], &noises, rc);
    rc = td_end_votes(&self->odd_ranks, rc);
    if (rc == SQLITE_OK)
        rc = note_odd_ranks(&self->screening->anomalies[TD_ODD_RANKS], &self->odd_ranks.found);
    td_map_free(&self->odd_ranks.found);
    td_map_free(&noises);
    return rc;
}

int td_screen_tensors(td_db *db, const td_scope *scope, td_screening *screening) {
    screener self = {.db = db, .selection.scope = *scope, .screening = screening};
    int64_t has_peers = 0;
    int rc = td_db_select_int(db, has_several_ranks_sql, TD_EMPTY_TUPLE, &has_peers);
    if (rc == SQLITE_OK && has_peers == 1) rc = read_over_ranks(&self);
    if (rc == SQLITE_OK) rc = read_over_steps(&self);
    if (rc == SQLITE_OK) rc = td_list_violations(db, &self.violations, &screening->violations);
    td_map_free(&self.violations);
    return rc;
}

void td_screening_free(td_screening *screening) {
    for (int kind = 0; kind < TD_SCREENING_KINDS; kind++)
        td_anomalies_free(&screening->anomalies[kind]);
    td_violations_free(&screening->violations);
}
