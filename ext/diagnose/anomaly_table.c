/* trend_spikes, trend_drift and trend_rank_outliers, which share their options and columns. */
#include "ext/diagnose/anomaly.h"
#include "ext/diagnose/queries.sql.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "loaders/store/reading.h"

#include <math.h>
#include <stdlib.h>

enum {
    RANK,
    STEP,
    METRIC,
    TARGET,
    VALUE,
    BASELINE,
    SCORE,
    PLACE,
    INCIDENT,
    IS_ORIGIN,
    SAMPLES,
    NAME,
    LAYER,
    VPP_STAGE,
    MICRO_STEP,
    TARGET_ID,
    HIGHEST,
    COLUMNS
};
_Static_assert((int)COLUMNS == (int)TD_ANOMALY_COLUMNS,
               "trend_screening adds its columns after these");

typedef struct anomaly_rows {
    td_anomalies found;
    size_t current;
} anomaly_rows;

static int read_real(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    if (!cJSON_IsNumber(value) || !(value->valuedouble >= (double)setting->least))
        return td_fail(err, TD_MISUSE, "must be a number of at least %d", (int)setting->least);
    *(double *)field = value->valuedouble;
    return SQLITE_OK;
}

static const td_setting settings[] = {
    {"metric", td_read_strings, .offset = offsetof(td_criteria, of.metric)},
    {"statistic", td_read_string, .offset = offsetof(td_criteria, of.statistic)},
    TD_SCOPE_SETTINGS(td_criteria, of.scope),
    {TD_SETTING(td_criteria, rule, td_read_string)},
    {TD_SETTING(td_criteria, window, td_read_integer), .least = 3, .most = 10000},
    {TD_SETTING(td_criteria, threshold, read_real)},
    {TD_SETTING(td_criteria, ratio, read_real), .least = 1},
};

static int choose_detector(const td_detector *const *choices, td_criteria *criteria,
                           const td_detector **chosen, td_error *err) {
    const td_detector *const *choice = choices;
    while (*choice && strcmp((*choice)->rule, criteria->rule) != 0)
        choice++;
    if (!*choice)
        return td_fail(err, TD_MISUSE, "unknown rule \"%.200s\"; there %s", criteria->rule,
                       choices[1] ? "are robust, lone, turbulence and nan" : "is only robust");
    *chosen = *choice;
    if ((*chosen)->is_robust && isnan(criteria->threshold))
        criteria->threshold = TD_ANOMALY_THRESHOLD;
    if (!(*chosen)->is_robust && !criteria->of.statistic) criteria->of.statistic = "norm";
    return (*chosen)->check ? (*chosen)->check(criteria, err) : SQLITE_OK;
}

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    anomaly_rows *rows = state;
    td_db db = {.handle = handle, .err = err};
    td_criteria criteria = {
        .rule = "robust", .window = TD_ANOMALY_WINDOW, .threshold = NAN, .ratio = TD_ANOMALY_RATIO};
    const td_detector *detector = NULL;
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), &criteria, &document, err);
    if (rc == SQLITE_OK) rc = choose_detector(function->data, &criteria, &detector, err);
    if (rc == SQLITE_OK) rc = td_reading_begin(&db, criteria.of.scope.schema);
    if (rc == SQLITE_OK) rc = td_find_anomalies(&db, detector, &criteria, &rows->found);

    td_db_finalize(&db);
    free(criteria.of.metric.items);
    td_scope_free(&criteria.of.scope);
    cJSON_Delete(document);
    if (rc != SQLITE_OK) return rc;
    return rows->found.count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

static int next(void *state) {
    anomaly_rows *rows = state;
    return ++rows->current < rows->found.count ? SQLITE_ROW : SQLITE_DONE;
}

void td_anomaly_column(const td_anomaly *row, size_t number, sqlite3_context *context, int index) {
    const double reals[] = {
        [VALUE] = row->value, [BASELINE] = row->usual.median, [SCORE] = row->score};
    const td_field fields[COLUMNS] = {
        [HIGHEST] = td_int(TD_NO_INT),
        [RANK] = td_int(row->key.rank),
        [STEP] = td_int(row->key.step),
        [METRIC] = td_txt(row->site.metric),
        [TARGET] = td_txt(row->site.target),
        [PLACE] = td_int((int64_t)number + 1),
        [INCIDENT] = td_int(row->incident),
        [IS_ORIGIN] = td_int(row->is_origin),
        [SAMPLES] = td_int((int64_t)row->usual.count),
        [NAME] = td_txt(row->site.name),
        [LAYER] = td_txt(row->site.layer),
        [VPP_STAGE] = td_int(row->site.vpp_stage),
        [MICRO_STEP] = td_int(row->site.micro_step),
        [TARGET_ID] = td_int(row->key.target_id),
    };
    if (index >= VALUE && index <= SCORE)
        sqlite3_result_double(context, reals[index]);
    else if (index == HIGHEST && row->usual.highest > 0)
        sqlite3_result_double(context, row->usual.highest);
    else
        td_result_field(context, fields[index]);
}

static void column(void *state, sqlite3_context *context, int index) {
    const anomaly_rows *rows = state;
    td_anomaly_column(&rows->found.items[rows->current], rows->current, context, index);
}

static void stop(void *state) {
    td_anomalies_free(&((anomaly_rows *)state)->found);
}

#define SEARCH(function_name, ...)                                                                 \
    {                                                                                              \
        .name = (function_name), .declaration = anomaly_columns_sql, .columns = COLUMNS,           \
        .most_arguments = 1, .safety = SQLITE_VTAB_DIRECTONLY,                                     \
        .data = (const td_detector *const[]){__VA_ARGS__, NULL},                                   \
        .state_size = sizeof(anomaly_rows), .start = start, .next = next, .column = column,        \
        .stop = stop,                                                                              \
    }

static const td_table_function searches[] = {
    SEARCH("trend_spikes", &td_spike_detector, &td_lone_detector, &td_turbulence_detector,
           &td_nan_detector),
    SEARCH("trend_drift", &td_drift_detector),
    SEARCH("trend_rank_outliers", &td_outlier_detector),
};

int td_register_anomalies(sqlite3 *db, td_error *err) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(searches); i++)
        rc = td_register_table_function(db, &searches[i], err);
    return rc;
}
