/* trend_screening: the anomalies of each kind, and then the broken invariants. */
#include "ext/diagnose/queries.sql.h"
#include "ext/diagnose/screening.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"

enum {
    KIND = TD_ANOMALY_COLUMNS,
    MODEL_NORM,
    MODEL_USUAL,
    MODEL_LOWEST,
    MODEL_PREVIOUS,
    MODEL_FIRST,
    MODEL_LAST,
    MODEL_TYPICAL,
    IS_SCALED,
    RANKS,
    PEERS,
    STEPS,
    COLUMNS
};

enum { VIOLATIONS = TD_SCREENING_KINDS };

static const char *const kind_names[TD_SCREENING_KINDS] = {
    [TD_SPIKES] = "spike",          [TD_LONE_SPIKES] = "lone_spike",
    [TD_DRIFTS] = "drift",          [TD_RANK_OUTLIERS] = "rank_outlier",
    [TD_ODD_RANKS] = "odd_rank",    [TD_QUICKENING] = "quickening",
    [TD_LOSS_SCALE] = "loss_scale",
};

typedef struct screening_rows {
    td_scope scope;
    td_screening screening;
    size_t kind, current;
} screening_rows;

static int settle(screening_rows *self) {
    while (self->kind < VIOLATIONS &&
           self->current == self->screening.anomalies[self->kind].count) {
        self->kind++;
        self->current = 0;
    }
    bool has_row = self->kind < VIOLATIONS || self->current < self->screening.violations.count;
    return has_row ? SQLITE_ROW : SQLITE_DONE;
}

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(screening_rows, scope)};
    screening_rows *self = state;
    td_db db = {.handle = handle, .err = err};
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), self, &document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin(&db, self->scope.schema);
    if (rc == SQLITE_OK) rc = td_screen_tensors(&db, &self->scope, &self->screening);
    td_db_finalize(&db);
    td_scope_free(&self->scope);
    cJSON_Delete(document);
    return rc == SQLITE_OK ? settle(self) : rc;
}

static int next(void *state) {
    screening_rows *self = state;
    self->current++;
    return settle(self);
}

static void model_column(const td_model_context *model, sqlite3_context *context, int index) {
    const double reals[] = {model->norm,          model->past.usual, model->past.lowest,
                            model->past.previous, model->first,      model->last,
                            model->typical};
    if (index <= MODEL_TYPICAL)
        sqlite3_result_double(context, reals[index - MODEL_NORM]);
    else if (index == IS_SCALED && !isnan(model->first))
        sqlite3_result_int(context, model->is_scaled);
}

static void violation_column(const td_violation *row, size_t number, sqlite3_context *context,
                             int index) {
    td_anomaly anomaly = {.key = row->key,
                          .value = row->value,
                          .usual.median = row->expected,
                          .score = NAN,
                          .site = row->site,
                          .incident = TD_NO_INT};
    anomaly.key.step = row->step;
    const int64_t counts[] = {row->ranks, row->peers, row->steps};
    if (index < KIND)
        td_anomaly_column(&anomaly, number, context, index);
    else if (index == KIND)
        td_result_field(context, td_str(td_invariant_name(row->rule)));
    else if (index >= RANKS)
        td_result_field(context, td_int(counts[index - RANKS]));
}

static void column(void *state, sqlite3_context *context, int index) {
    const screening_rows *self = state;
    if (self->kind == VIOLATIONS) {
        violation_column(&self->screening.violations.items[self->current], self->current, context,
                         index);
        return;
    }
    const td_anomaly *row = &self->screening.anomalies[self->kind].items[self->current];
    if (index < KIND)
        td_anomaly_column(row, self->current, context, index);
    else if (index == KIND)
        sqlite3_result_text(context, kind_names[self->kind], -1, SQLITE_STATIC);
    else if (row->has_model)
        model_column(&row->model, context, index);
}

static void stop(void *state) {
    td_screening_free(&((screening_rows *)state)->screening);
}

static const td_table_function screening = {
    .name = "trend_screening",
    .declaration = screening_columns_sql,
    .columns = COLUMNS,
    .most_arguments = 1,
    .safety = SQLITE_VTAB_DIRECTONLY,
    .usual_rows = 10000,
    .state_size = sizeof(screening_rows),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};

int td_register_screening(sqlite3 *db, td_error *err) {
    return td_register_table_function(db, &screening, err);
}
