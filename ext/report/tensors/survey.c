#include "ext/report/tensors/survey.h"

#include "ext/report/tensors/survey.sql.h"
#include "ext/statistics/random.h"

#include <stdlib.h>

enum {
    SAMPLE_SIZE = 128, /* the median of more values is that of so many, drawn at random */
    READINGS_BUDGET = 32 << 20,
};
enum { METRIC_ID, METRIC_NAME, IS_DUMP, STATISTIC };    /* the columns of tensor_metrics_sql */
enum { NAME, LAYER, CALL, VPP_STAGE, MICRO_STEP, SEQ }; /* of describe_tensor_sql */
enum { RANK, STEP, TARGET, METRIC, VALUE, FAULTS };     /* and of the scan */
enum { HAS_NAN = 1, HAS_INF = 2 };

void td_extremes_add(td_extremes *extremes, const td_reading *reading) {
    extremes->with_nan += reading->has_nan;
    extremes->with_inf += reading->has_inf;
    if (reading->has_inf || isnan(reading->value)) return;
    if (!(extremes->least <= reading->value)) extremes->least = reading->value;
    if (!(extremes->peak >= reading->value)) extremes->peak = reading->value;
}

static bool keep_text(td_survey *survey, sqlite3_stmt *row, int column, const char **kept) {
    td_text text;
    if (td_column_keep(row, column, &survey->tensors.arena, &text) != SQLITE_OK) return false;
    *kept = text.data;
    return true;
}

static int read_metrics(td_survey *survey, td_db *db) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, tensor_metrics_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        int64_t id = td_column_int(row, METRIC_ID);
        td_metric *metric = td_map_put(&survey->metrics, TD_KEY(id), sizeof *metric);
        if (!metric || !keep_text(survey, row, METRIC_NAME, &metric->name) ||
            !keep_text(survey, row, STATISTIC, &metric->statistic))
            return SQLITE_NOMEM;
        metric->id = id;
        metric->index = survey->metrics.count - 1;
        metric->is_dump = td_column_int(row, IS_DUMP);
    }
    return td_done(rc);
}

/* The caller frees it with sqlite3_free. NULL if memory is out. */
static char *scan_sql(const td_survey *survey, td_db *db) {
    sqlite3_str *sql = sqlite3_str_new(db->handle);
    sqlite3_str_appendall(sql, "SELECT rank, step, target_id, metric_id, CASE");
    for (const td_metric *each = td_map_first(&survey->metrics); each; each = td_map_next(each))
        if (strcmp(each->statistic, "norm") != 0)
            sqlite3_str_appendf(sql, " WHEN metric_id = %lld THEN \"%w\"", (long long)each->id,
                                each->statistic);
    sqlite3_str_appendall(sql, " WHEN true THEN norm END, has_nan + 2 * has_inf"
                               " FROM main.trend_data ORDER BY rank, step");
    return sqlite3_str_finish(sql);
}

static td_tensor *find_tensor(td_survey *survey, sqlite3_stmt *row, bool *failed) {
    int64_t key[] = {sqlite3_column_int64(row, TARGET), sqlite3_column_int64(row, METRIC)};
    td_tensor *tensor = td_map_find(&survey->tensors, TD_KEY(key));
    if (tensor) return tensor;
    td_metric *metric = td_map_find(&survey->metrics, TD_KEY(key[1]));
    if (!metric) return NULL;

    tensor = td_map_put(&survey->tensors, TD_KEY(key), sizeof *tensor);
    *failed = !tensor;
    if (tensor)
        *tensor = (td_tensor){.metric = metric,
                              .target_id = key[0],
                              .first_nonzero_step = INT64_MAX,
                              .extremes = TD_NO_EXTREMES};
    return tensor;
}

static bool add_to_sample(td_survey *survey, const td_reading *reading, int64_t step) {
    td_tensor *tensor = reading->tensor;
    if (reading->has_inf || !isfinite(reading->value) || reading->value == 0) return true;
    if (step < tensor->first_nonzero_step) tensor->first_nonzero_step = step;
    size_t place = tensor->sampled++;
    if (place >= SAMPLE_SIZE)
        place = td_random_below(&survey->random, tensor->sampled);
    else if (!TD_RESERVE(tensor->sample, tensor->sample_capacity, place + 1))
        return false;
    if (place < SAMPLE_SIZE) tensor->sample[place] = reading->value;
    return true;
}

static bool choose_tensor(td_tensor *tensor, const td_moment *moment) {
    td_metric *metric = tensor->metric;
    size_t needed = metric->tensor_count + 1;
    if (needed > metric->tensor_capacity &&
        !td_array_grow(&metric->tensors, &metric->tensor_capacity, needed, sizeof(td_tensor *)))
        return false;
    metric->tensors[metric->tensor_count++] = tensor;
    tensor->is_chosen = true;
    tensor->first_rank = tensor->rank = moment->rank;
    tensor->first_step = tensor->step = moment->step;
    return true;
}

static bool is_worst_so_far(const td_reading *reading, int64_t step) {
    const td_tensor *tensor = reading->tensor;
    if (tensor->extremes.with_nan > 0) return reading->has_nan && step < tensor->step;
    if (reading->has_nan) return true;
    if (reading->has_inf || isnan(reading->value)) return false;
    return !(tensor->extremes.peak >= reading->value);
}

/* `moment` is the last. */
static int add_chosen(td_survey *survey, td_moment *moment, const td_reading *reading) {
    td_tensor *tensor = reading->tensor;
    td_metric *metric = tensor->metric;
    if (!tensor->is_chosen && !choose_tensor(tensor, moment)) return SQLITE_NOMEM;
    if (metric->last_moment != survey->moment_count) {
        metric->last_moment = survey->moment_count;
        if (!td_bins_add(&metric->ranks, moment->rank) ||
            !td_bins_add(&metric->steps, moment->step))
            return SQLITE_NOMEM;
    }
    if (is_worst_so_far(reading, moment->step)) {
        tensor->rank = moment->rank;
        tensor->step = moment->step;
    }
    td_extremes_add(&tensor->extremes, reading);
    moment->readings++;
    return td_spool_write(&survey->readings, TD_KEY(*reading));
}

static bool is_last_moment(const td_survey *survey, td_moment moment) {
    if (survey->moment_count == 0) return false;
    const td_moment *last = &survey->moments[survey->moment_count - 1];
    return last->rank == moment.rank && last->step == moment.step;
}

static int add_if_chosen(td_survey *survey, const td_scope *chosen, td_moment moment,
                         const td_reading *reading) {
    if (!is_last_moment(survey, moment)) {
        if (!td_ranges_contain(&chosen->ranks, moment.rank) ||
            !td_ranges_contain(&chosen->steps, moment.step))
            return SQLITE_OK;
        if (!TD_RESERVE(survey->moments, survey->moment_capacity, survey->moment_count + 1))
            return SQLITE_NOMEM;
        survey->moments[survey->moment_count++] = moment;
    }
    return add_chosen(survey, &survey->moments[survey->moment_count - 1], reading);
}

static int add_row(td_survey *survey, const td_scope *chosen, sqlite3_stmt *row) {
    bool failed = false;
    td_reading reading;
    memset(&reading, 0, sizeof reading); /* its padding may go to disk */
    reading.tensor = find_tensor(survey, row, &failed);
    if (!reading.tensor) return failed ? SQLITE_NOMEM : SQLITE_OK;

    int faults = sqlite3_column_int(row, FAULTS);
    reading.has_nan = faults & HAS_NAN;
    reading.has_inf = faults & HAS_INF;
    reading.value = fabs(sqlite3_column_double(row, VALUE));
    if (reading.value == 0 && sqlite3_column_type(row, VALUE) == SQLITE_NULL) reading.value = NAN;

    td_moment moment = {sqlite3_column_int64(row, RANK), sqlite3_column_int64(row, STEP), 0};
    if (!add_to_sample(survey, &reading, moment.step)) return SQLITE_NOMEM;
    return add_if_chosen(survey, chosen, moment, &reading);
}

static int scan(td_survey *survey, td_db *db, const td_scope *chosen) {
    char *sql = scan_sql(survey, db);
    sqlite3_stmt *row = NULL;
    int rc = sql ? td_db_query(db, sql, TD_EMPTY_TUPLE, &row) : SQLITE_NOMEM;
    while (rc == SQLITE_ROW) {
        rc = add_row(survey, chosen, row);
        if (rc == SQLITE_OK) rc = td_db_next(db, row);
    }
    sqlite3_free(sql);
    return td_done(rc);
}

static int by_value(const void *a, const void *b) {
    return TD_COMPARE(*(const double *)a, *(const double *)b);
}

static double median_of(td_tensor *tensor) {
    size_t count = tensor->sampled < SAMPLE_SIZE ? tensor->sampled : SAMPLE_SIZE;
    if (count == 0) return NAN;
    qsort(tensor->sample, count, sizeof *tensor->sample, by_value);
    return tensor->sample[(count - 1) / 2] / 2 + tensor->sample[count / 2] / 2;
}

static int describe(td_survey *survey, td_db *db, td_tensor *tensor) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, describe_tensor_sql,
                         TD_TUPLE(td_int(tensor->first_rank), td_int(tensor->first_step),
                                  td_int(tensor->target_id), td_int(tensor->metric->id)),
                         &row);
    if (rc == SQLITE_DONE)
        return td_fail(db->err, SQLITE_CORRUPT, "monitoring_targets lacks the target %lld",
                       (long long)tensor->target_id);
    if (rc != SQLITE_ROW) return rc;
    bool is_kept = keep_text(survey, row, NAME, &tensor->name) &&
                   keep_text(survey, row, LAYER, &tensor->layer) &&
                   keep_text(survey, row, CALL, &tensor->call);
    tensor->vpp_stage = td_column_int(row, VPP_STAGE);
    tensor->micro_step = td_column_int(row, MICRO_STEP);
    tensor->seq = td_column_int(row, SEQ);
    tensor->median = median_of(tensor);
    td_db_stop(row);
    return is_kept ? SQLITE_OK : SQLITE_NOMEM;
}

/* A monitor has no seq, and the ids of its targets rise in the order of first sight. */
static int by_execution(const void *a, const void *b) {
    const td_tensor *left = *(td_tensor *const *)a, *right = *(td_tensor *const *)b;
    if (left->seq != right->seq) return TD_COMPARE(left->seq, right->seq);
    return TD_COMPARE(left->target_id, right->target_id);
}

int td_survey_take(td_survey *survey, td_db *db, const td_scope *chosen) {
    survey->readings = (td_spool){.budget = READINGS_BUDGET, .err = db->err};
    int rc = read_metrics(survey, db);
    if (rc == SQLITE_OK && survey->metrics.count > 0) rc = scan(survey, db, chosen);
    for (td_tensor *each = td_map_first(&survey->tensors); each; each = td_map_next(each))
        if (rc == SQLITE_OK && each->is_chosen) rc = describe(survey, db, each);
    for (td_metric *each = td_map_first(&survey->metrics); each; each = td_map_next(each))
        if (rc == SQLITE_OK && each->tensors)
            qsort(each->tensors, each->tensor_count, sizeof(td_tensor *), by_execution);
    return rc;
}

void td_survey_free(td_survey *survey) {
    for (td_tensor *each = td_map_first(&survey->tensors); each; each = td_map_next(each))
        free(each->sample);
    for (td_metric *each = td_map_first(&survey->metrics); each; each = td_map_next(each)) {
        td_bins_free(&each->ranks);
        td_bins_free(&each->steps);
        free(each->tensors);
    }
    td_map_free(&survey->tensors);
    td_map_free(&survey->metrics);
    td_spool_free(&survey->readings);
    free(survey->moments);
}
