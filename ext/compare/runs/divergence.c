#include "ext/compare/runs/divergence.h"

#include "ext/compare/runs/queries.sql.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PARTED = 1 << 16 };

/* Rounding alone moves the loss of two healthy runs apart by about a percent, and their gradients
 * by more. Monitors round to six decimal places. */
static const td_series_rules loss_rules = {.least_change = 0.02, .resolution = 1e-4};
static const td_series_rules rate_rules = {.least_change = 0.02, .resolution = 1e-12};
static const td_series_rules tensor_rules = {.least_change = 0.2, .resolution = 1e-5};

typedef struct series_id {
    int64_t target_id, metric_id;
} series_id;

typedef struct tracked {
    bool is_looked_up, is_compared, is_loss;
    series_id golden; /* TD_NO_INT if it has none */
    td_series_rules rules;
    bool is_on_rank; /* this and the next are of the rank in hand */
    td_paired_series compared;
} tracked;

typedef struct search {
    td_run_divergence *result;
    td_db *db;
    char *target_sql, *golden_sql;
    td_map series; /* of tracked, by series_id */
    int64_t rank, golden_rank;
} search;

typedef void pass(td_paired_series *series, td_paired_value pair);

int td_run_divergence_init(td_run_divergence *self, td_text options, td_error *err) {
    static const td_setting settings[] = {
        TD_SCOPE_SETTING(offsetof(td_run_divergence, scope), ranks, td_read_ranges),
        TD_SCOPE_SETTING(offsetof(td_run_divergence, scope), steps, td_read_ranges),
        {TD_SETTING(td_run_divergence, rule, td_read_string)},
        {TD_SETTING(td_run_divergence, threads, td_read_integer), .least = 1, .most = 1024},
    };
    self->rule = "noise";
    int rc = td_settings_read(options, settings, TD_COUNT(settings), self, &self->options, err);
    if (rc != SQLITE_OK || strcmp(self->rule, "noise") == 0 || strcmp(self->rule, "exact") == 0)
        return rc;
    return td_fail(err, TD_MISUSE, "unknown rule \"%.200s\"; there are noise and exact",
                   self->rule);
}

static int look_up(search *self, series_id id, tracked *series) {
    enum { MEANING, TARGET_ID, METRIC_ID };
    sqlite3_stmt *row = NULL;
    td_text meaning;
    series->is_looked_up = true;
    int rc = td_db_query(self->db, find_partner_sql,
                         TD_TUPLE(td_int(id.target_id), td_int(id.metric_id)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, MEANING, &meaning);
    series->is_compared = true;
    series->is_loss = td_text_is(meaning, "loss");
    series->golden = (series_id){td_column_int(row, TARGET_ID), td_column_int(row, METRIC_ID)};
    series->rules = td_text_ends_with(meaning, "loss") ? loss_rules
                    : td_text_is(meaning, "lr")        ? rate_rules
                                                       : tensor_rules;
    series->rules.is_exact = strcmp(self->result->rule, "exact") == 0;
    td_db_stop(row);
    return rc;
}

static int take_value(search *self, sqlite3_stmt *row, pass *take) {
    enum { STEP, TARGET_ID, METRIC_ID, VALUE };
    series_id id = {td_column_int(row, TARGET_ID), td_column_int(row, METRIC_ID)};
    tracked *series = td_map_put(&self->series, TD_KEY(id), sizeof *series);
    if (!series) return SQLITE_NOMEM;
    int rc = series->is_looked_up ? SQLITE_OK : look_up(self, id, series);
    if (rc != SQLITE_OK || !series->is_compared || sqlite3_column_type(row, VALUE) == SQLITE_NULL)
        return rc;
    if (!series->is_on_rank) series->compared = (td_paired_series){.rules = series->rules};
    series->is_on_rank = true;

    sqlite3_stmt *golden = NULL;
    int64_t step = td_column_int(row, STEP);
    rc = td_db_query(self->db, self->golden_sql,
                     TD_TUPLE(td_int(self->golden_rank), td_int(step),
                              td_int(series->golden.target_id), td_int(series->golden.metric_id)),
                     &golden);
    if (rc != SQLITE_ROW) return td_done(rc);
    if (sqlite3_column_type(golden, 0) != SQLITE_NULL)
        take(&series->compared, (td_paired_value){step, sqlite3_column_double(row, VALUE),
                                                  sqlite3_column_double(golden, 0)});
    td_db_stop(golden);
    return SQLITE_OK;
}

static int run_pass(search *self, pass *take) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, self->target_sql, TD_TUPLE(td_int(self->rank)), &row);
    while (rc == SQLITE_ROW) {
        rc = take_value(self, row, take);
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    return td_done(rc);
}

static int add_to(td_run_series_list *list, td_run_series series) {
    if (!TD_RESERVE(list->items, list->capacity, list->count + 1)) return SQLITE_NOMEM;
    list->items[list->count++] = series;
    return SQLITE_OK;
}

static double size_of_parting(const td_run_series *series) {
    td_paired_value parted = series->compared.parted;
    double resolution = series->compared.rules.resolution;
    return fabs(log((fabs(parted.value) + resolution) / (fabs(parted.golden) + resolution)));
}

static int by_step(const void *first, const void *second) {
    const td_run_series *a = first, *b = second;
    return TD_COMPARE(a->compared.parted.step, b->compared.parted.step);
}

/* Within a step, what ran first comes first. The curves sum the step up, so they come last. */
static int by_likelihood(const void *first, const void *second) {
    const td_run_series *a = first, *b = second;
    int order = by_step(a, b);
    if (order == 0)
        order = td_text_is(a->site.metric, "curve") - td_text_is(b->site.metric, "curve");
    if (order == 0) order = td_site_compare(&a->site, &b->site);
    if (order == 0) order = TD_COMPARE(size_of_parting(b), size_of_parting(a));
    if (order == 0) order = TD_COMPARE(a->key.rank, b->key.rank);
    return order ? order : TD_COMPARE(a->key.target_id, b->key.target_id);
}

static int keep_parted(td_run_divergence *result, td_run_series series) {
    td_run_series_list *list = &result->parted;
    if (list->count == MOST_PARTED) {
        qsort(list->items, list->count, sizeof *list->items, by_step);
        list->count /= 2;
    }
    result->parted_count++;
    return add_to(list, series);
}

static int keep(search *self, series_id id, const tracked *series) {
    td_run_divergence *result = self->result;
    const td_paired_series *compared = &series->compared;
    td_run_series kept = {{self->rank, compared->first_step, id.target_id, id.metric_id},
                          .compared = *compared};
    if (result->paired++ == 0 || compared->first_step < result->first_step)
        result->first_step = compared->first_step;
    if (result->paired == 1 || compared->last_step > result->last_step)
        result->last_step = compared->last_step;
    const td_paired_series *earliest = &result->first_to_differ.compared;
    if (compared->differing > 0 &&
        (earliest->differing == 0 || compared->first_difference < earliest->first_difference))
        result->first_to_differ = kept;

    td_run_series_list *losses = &result->losses;
    bool is_first_rank = losses->count == 0 || losses->items->key.rank == self->rank;
    int rc = series->is_loss && is_first_rank ? add_to(losses, kept) : SQLITE_OK;
    return rc == SQLITE_OK && compared->parting != TD_NOT_PARTED ? keep_parted(result, kept) : rc;
}

static int compare_rank(search *self) {
    int rc = run_pass(self, td_paired_series_learn);
    if (rc == SQLITE_OK) rc = run_pass(self, td_paired_series_judge);
    for (tracked *series = td_map_first(&self->series); series && rc == SQLITE_OK;
         series = td_map_next(series)) {
        series_id id;
        memcpy(&id, td_map_key(series).data, sizeof id);
        if (series->is_on_rank && series->compared.steps > 0) rc = keep(self, id, series);
        self->result->unpaired += series->is_on_rank && series->compared.steps == 0;
        series->is_on_rank = false;
    }
    return rc;
}

static int compare_ranks(search *self) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, rank_pairs_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW) {
        self->rank = td_column_int(row, 0);
        self->golden_rank = td_column_int(row, 1);
        rc = compare_rank(self);
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    return td_done(rc);
}

static int name_all(td_run_divergence *self, td_db *db, td_run_series *series, size_t count) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++)
        rc = td_site_find(db, series[i].key, &self->texts, &series[i].site);
    return rc;
}

/* The golden run is not narrowed, since its rank may be another. */
static int begin_reading(const td_run_divergence *self, td_db *db, const char *target,
                         const char *golden) {
    td_scope chosen = self->scope;
    chosen.schema = target;
    int rc = td_reading_begin_as(db, "target", &chosen);
    if (rc == SQLITE_OK) rc = td_reading_begin_as(db, "golden", &(td_scope){.schema = golden});
    return rc == SQLITE_OK ? td_reading_begin(db, target) : rc;
}

int td_run_divergence_find(td_run_divergence *self, td_db *db, const char *target,
                           const char *golden) {
    search work = {self, db, sqlite3_mprintf(target_values_sql, series_value_sql),
                   .golden_sql = sqlite3_mprintf(golden_value_sql, series_value_sql)};
    int rc = work.target_sql && work.golden_sql ? SQLITE_OK : SQLITE_NOMEM;
    if (rc == SQLITE_OK) rc = begin_reading(self, db, target, golden);
    if (rc == SQLITE_OK) rc = compare_ranks(&work);
    sqlite3_free(work.target_sql);
    sqlite3_free(work.golden_sql);
    td_map_free(&work.series);
    if (rc == SQLITE_OK && self->paired == 0)
        rc = td_fail(db->err, SQLITE_ERROR,
                     "the two runs have no loss, gradient norm or monitored tensor of the same "
                     "rank and step");

    td_run_series_list *parted = &self->parted;
    size_t differing = self->first_to_differ.compared.differing > 0;
    if (rc == SQLITE_OK) rc = name_all(self, db, parted->items, parted->count);
    if (rc == SQLITE_OK) rc = name_all(self, db, self->losses.items, self->losses.count);
    if (rc == SQLITE_OK) rc = name_all(self, db, &self->first_to_differ, differing);
    if (rc == SQLITE_OK && parted->count > 0)
        qsort(parted->items, parted->count, sizeof *parted->items, by_likelihood);
    return rc;
}

void td_run_divergence_free(td_run_divergence *self) {
    free(self->parted.items);
    free(self->losses.items);
    td_arena_free(&self->texts);
    td_scope_free(&self->scope);
    cJSON_Delete(self->options);
}
