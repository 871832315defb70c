/* trend_model_norms, which reads a rank at a time. */
#include "ext/diagnose/model_norms.h"
#include "ext/diagnose/queries.sql.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"

enum {
    RANK,
    STEP,
    METRIC,
    NORM,
    TENSORS,
    MEDIAN_TENSOR,
    USUAL,
    LOWEST,
    PREVIOUS,
    NUMBER,
    STEPS,
    IS_SCALED,
    LAYOUT,
    COLUMNS
};

typedef struct model_rows {
    td_db db;
    td_scope scope;
    cJSON *document;
    td_model_norms model;
    int64_t rank;
    size_t metric, index;
    td_model_past past;
} model_rows;

static int read_next_rank(model_rows *self) {
    do {
        int rc =
            td_db_select_int(&self->db, next_rank_sql, TD_TUPLE(td_int(self->rank)), &self->rank);
        if (rc != SQLITE_OK) return rc;
        if (self->rank == TD_NO_INT) return SQLITE_DONE;
    } while (!td_ranges_contain(&self->scope.ranks, self->rank));

    for (size_t metric = 0; metric < TD_MODEL_METRICS; metric++)
        self->model.series[metric].count = 0;
    td_range rank = {self->rank, self->rank};
    td_selection selection = {.scope = {.ranks = {&rank, 1, 1}, .steps = self->scope.steps}};
    td_readers readers = {TD_OVER_STEPS, .of_rows = td_model_norms_reader(&self->model)};
    return td_read_series(&self->db, &selection, &readers);
}

static int next(void *state) {
    model_rows *self = state;
    self->index++;
    while (self->index >= self->model.series[self->metric].count) {
        self->index = 0;
        self->metric = (self->metric + 1) % TD_MODEL_METRICS;
        int rc = self->metric == 0 ? read_next_rank(self) : SQLITE_OK;
        if (rc != SQLITE_OK) return rc;
    }
    int rc = td_model_past_of(&self->model.series[self->metric], self->index, &self->past);
    return rc == SQLITE_OK ? SQLITE_ROW : rc;
}

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(model_rows, scope)};
    model_rows *self = state;
    self->db = (td_db){.handle = handle, .err = err};
    self->model.medians = TD_MODEL_METRICS;
    self->rank = -INT64_MAX;
    int rc =
        td_read_options(arguments[0], settings, TD_COUNT(settings), self, &self->document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin(&self->db, self->scope.schema);
    return rc == SQLITE_OK ? next(self) : rc;
}

static void column(void *state, sqlite3_context *context, int index) {
    const model_rows *self = state;
    const td_model_series *series = &self->model.series[self->metric];
    const td_model_norm *row = &series->norms[self->index];
    const double reals[] = {
        [NORM] = row->norm,
        [MEDIAN_TENSOR] = row->median_tensor,
        [USUAL] = self->past.usual,
        [LOWEST] = self->past.lowest,
        [PREVIOUS] = self->past.previous,
    };
    const td_field fields[COLUMNS] = {
        [RANK] = td_int(row->rank),
        [STEP] = td_int(row->step),
        [METRIC] = td_str(td_model_metric_names[self->metric]),
        [TENSORS] = td_int(row->tensors),
        [NUMBER] = td_int((int64_t)self->index + 1),
        [STEPS] = td_int((int64_t)series->count),
        [IS_SCALED] = td_int(td_model_is_scaled(series)),
        [LAYOUT] = td_int((int64_t)row->layout),
    };
    if (index >= NORM && index <= PREVIOUS && index != TENSORS)
        sqlite3_result_double(context, reals[index]);
    else
        td_result_field(context, fields[index]);
}

static void stop(void *state) {
    model_rows *self = state;
    td_model_norms_free(&self->model);
    td_db_finalize(&self->db);
    td_scope_free(&self->scope);
    cJSON_Delete(self->document);
}

static const td_table_function model_norms = {
    .name = "trend_model_norms",
    .declaration = model_norm_columns_sql,
    .columns = COLUMNS,
    .most_arguments = 1,
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(model_rows),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};

int td_register_model_norms(sqlite3 *db, td_error *err) {
    return td_register_table_function(db, &model_norms, err);
}
