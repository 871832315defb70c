#include "ext/diagnose/curves/logged.h"

#include "ext/diagnose/curves/queries.sql.h"

#include <float.h>
#include <stdlib.h>

/* What a series is read as: a td_logged, or one of these. */
enum { THROUGHPUT = TD_LOGGED_COUNT, BATCH_SIZE, VALIDATION_LOSS, UNUSED, ROLES };

static const char *const meanings[ROLES] = {
    [TD_LOGGED_LOSS] = "loss",           [TD_LOGGED_OTHER_LOSS] = "other_loss",
    [TD_LOGGED_GRAD_NORM] = "grad_norm", [TD_LOGGED_LOSS_SCALE] = "loss_scale",
    [TD_LOGGED_STEP_TIME] = "step_time", [TD_LOGGED_SKIPPED_STEPS] = "skipped_steps",
    [TD_LOGGED_NAN_STEPS] = "nan_steps", [THROUGHPUT] = "throughput",
    [BATCH_SIZE] = "batch_size",         [VALIDATION_LOSS] = "validation_loss",
};

/* A run's curve, with what it has logged so far for the step of its last row. */
typedef struct logged_run {
    td_logged_curve curve;
    double values[ROLES];
    td_text names[ROLES];
} logged_run;

typedef struct logged_series {
    logged_run *run;
    int role;
    int32_t attempt;
    td_text name;
} logged_series;

/* The runs and series are those of one rank. */
typedef struct reader {
    td_db *db;
    td_curve_search *search;
    td_curve_events *events;
    int64_t rank;
    td_map runs;   /* by name */
    td_map series; /* by source_id and number */
} reader;

/* A finite value stays finite, however large it is. */
static float narrow(double value) {
    if (isnan(value)) return NAN;
    return isinf(value) ? INFINITY : (float)fmax(fmin(value, FLT_MAX), -FLT_MAX);
}

static double divide(double dividend, double divisor) {
    return divisor == 0 ? NAN : dividend / divisor;
}

/* Steps rightly take longer as a batch is ramped up or responses grow, which a throughput allows
 * for. */
static void derive_sample_time(logged_run *run) {
    double batch_size = isnan(run->values[BATCH_SIZE]) ? 1 : run->values[BATCH_SIZE];
    double time = divide(1, run->values[THROUGHPUT]);
    if (isnan(time)) time = divide(run->values[TD_LOGGED_STEP_TIME], batch_size);
    run->values[TD_LOGGED_SAMPLE_TIME] = time;
    run->names[TD_LOGGED_SAMPLE_TIME] =
        run->names[run->names[THROUGHPUT].data ? THROUGHPUT : TD_LOGGED_STEP_TIME];
}

static void end_step(logged_run *run) {
    td_logged_curve *curve = &run->curve;
    if (curve->count == 0) return;
    td_curve_row *row = &curve->rows[curve->count - 1];
    derive_sample_time(run);
    row->has_validation = run->names[VALIDATION_LOSS].data != NULL;
    for (int i = 0; i < TD_LOGGED_COUNT; i++) {
        row->values[i] = narrow(run->values[i]);
        if (!curve->names[i].data) curve->names[i] = run->names[i];
    }
}

static int move_to_step(logged_run *run, int64_t step) {
    td_logged_curve *curve = &run->curve;
    if (curve->count > 0 && curve->rows[curve->count - 1].step == step) return SQLITE_OK;
    end_step(run);
    if (!TD_RESERVE(curve->rows, curve->capacity, curve->count + 1)) return SQLITE_NOMEM;
    curve->rows[curve->count++] = (td_curve_row){.step = step};
    for (int role = 0; role < ROLES; role++) {
        run->values[role] = NAN;
        run->names[role] = TD_NO_TEXT;
    }
    return SQLITE_OK;
}

/* A step belongs to the attempt that logged its loss, or else to the latest. Of the other losses,
 * only one that is not finite is named. */
static void add_value(const logged_series *series, double value) {
    logged_run *run = series->run;
    td_curve_row *row = &run->curve.rows[run->curve.count - 1];
    bool has_loss = run->names[TD_LOGGED_LOSS].data != NULL;
    if (series->role == TD_LOGGED_LOSS || (!has_loss && series->attempt > row->attempt))
        row->attempt = series->attempt;

    run->values[series->role] = fmax(run->values[series->role], value);
    td_text *name = &run->names[series->role];
    if (series->role == TD_LOGGED_OTHER_LOSS && !isinf(value)) return;
    if (!name->data || strcmp(series->name.data, name->data) > 0) *name = series->name;
}

static int read_points(reader *self) {
    enum { SOURCE_ID, SERIES, STEP, VALUE };
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, logged_points_sql, TD_TUPLE(td_int(self->rank)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(self->db, row)) {
        const int64_t key[] = {sqlite3_column_int64(row, SOURCE_ID),
                               sqlite3_column_int64(row, SERIES)};
        const logged_series *series = td_map_find(&self->series, TD_KEY(key));
        if (!series) continue;
        rc = move_to_step(series->run, sqlite3_column_int64(row, STEP));
        if (rc != SQLITE_OK) return rc;
        bool has_value = sqlite3_column_type(row, VALUE) != SQLITE_NULL;
        add_value(series, has_value ? sqlite3_column_double(row, VALUE) : NAN);
    }
    return td_done(rc);
}

/* Searches the curves of the rank unless `rc` is a failure, and frees them. */
static int end_rank(reader *self, int rc) {
    if (rc == SQLITE_OK && self->runs.count > 0) rc = read_points(self);
    for (logged_run *run = td_map_first(&self->runs); run; run = td_map_next(run)) {
        end_step(run);
        if (rc == SQLITE_OK) rc = self->search(&run->curve);
        free(run->curve.rows);
    }
    td_map_free(&self->runs);
    td_map_free(&self->series);
    return rc;
}

static int role_of(td_text meaning) {
    for (int role = 0; role < UNUSED; role++)
        if (meanings[role] && td_text_is(meaning, meanings[role])) return role;
    return UNUSED;
}

static int add_series(reader *self, sqlite3_stmt *row) {
    enum { RANK, RUN, SOURCE_ID, SERIES, NAME, MEANING, ATTEMPT };
    int64_t rank = sqlite3_column_int64(row, RANK);
    int rc = rank == self->rank ? SQLITE_OK : end_rank(self, SQLITE_OK);
    self->rank = rank;
    td_text run_name, name, meaning;
    if (rc == SQLITE_OK) rc = td_column_text(row, RUN, &run_name);
    if (rc == SQLITE_OK) rc = td_column_text(row, NAME, &name);
    if (rc == SQLITE_OK) rc = td_column_text(row, MEANING, &meaning);
    if (rc != SQLITE_OK) return rc;

    const int64_t key[] = {sqlite3_column_int64(row, SOURCE_ID), sqlite3_column_int64(row, SERIES)};
    logged_run *run = td_map_put(&self->runs, run_name, sizeof *run);
    logged_series *series = td_map_put(&self->series, TD_KEY(key), sizeof *series);
    if (!run || !series || !td_arena_keep(&self->events->texts, &name)) return SQLITE_NOMEM;
    run->curve = (td_logged_curve){.rank = rank, .events = self->events};
    *series = (logged_series){run, role_of(meaning), sqlite3_column_int(row, ATTEMPT), name};
    return SQLITE_OK;
}

int td_search_logged_curves(td_db *db, td_curve_search *search, td_curve_events *events) {
    reader self = {.db = db, .search = search, .events = events};
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, logged_series_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW) {
        rc = add_series(&self, row);
        if (rc == SQLITE_OK) rc = td_db_next(db, row);
    }
    return end_rank(&self, td_done(rc));
}
