/* trend_run_divergence: the series that part, the earliest first. */
#include "ext/compare/runs/divergence.h"
#include "ext/compare/runs/queries.sql.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"

#include <math.h>

enum {
    RANK,
    STEP,
    METRIC,
    TARGET,
    VALUE,
    GOLDEN_VALUE,
    REASON,
    FIRST_DIFFERENCE,
    MEAN_ERROR,
    MAX_ERROR,
    LAYER,
    MICRO_STEP,
    PLACE,
    COLUMNS
};

enum { TARGET_SCHEMA, GOLDEN_SCHEMA, OPTIONS, ARGUMENTS };

typedef struct parted_rows {
    td_run_divergence found;
    size_t current;
} parted_rows;

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    td_run_divergence *found = &((parted_rows *)state)->found;
    td_db db = {.handle = handle, .err = err};
    td_text texts[ARGUMENTS] = {0};
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < ARGUMENTS && arguments[i]; i++)
        rc = td_argument_text(arguments[i], &texts[i]);
    const char *target = texts[TARGET_SCHEMA].data, *golden = texts[GOLDEN_SCHEMA].data;
    if (rc == SQLITE_OK) rc = td_run_divergence_init(found, texts[OPTIONS], err);
    if (rc == SQLITE_OK)
        rc = td_run_divergence_find(found, &db, target ? target : "", golden ? golden : "");
    td_db_finalize(&db);
    if (rc != SQLITE_OK) return rc;
    return found->parted.count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

static int next(void *state) {
    parted_rows *rows = state;
    return ++rows->current < rows->found.parted.count ? SQLITE_ROW : SQLITE_DONE;
}

static void result_if_finite(sqlite3_context *context, double value) {
    if (isfinite(value)) sqlite3_result_double(context, value);
}

static void column(void *state, sqlite3_context *context, int index) {
    const parted_rows *rows = state;
    const td_run_series *row = &rows->found.parted.items[rows->current];
    const td_paired_series *compared = &row->compared;
    const double reals[COLUMNS] = {
        [VALUE] = compared->parted.value,
        [GOLDEN_VALUE] = compared->parted.golden,
        [MEAN_ERROR] = td_paired_series_mean(compared, compared->error_sum),
        [MAX_ERROR] = compared->finite_steps > 0 ? compared->max_error : NAN,
    };
    const td_field fields[COLUMNS] = {
        [RANK] = td_int(row->key.rank),
        [STEP] = td_int(compared->parted.step),
        [METRIC] = td_txt(row->site.metric),
        [TARGET] = td_txt(row->site.target),
        [REASON] = td_str(td_parting_reason(compared->parting)),
        [FIRST_DIFFERENCE] = td_int(compared->first_difference),
        [LAYER] = td_txt(row->site.layer),
        [MICRO_STEP] = td_int(row->site.micro_step),
        [PLACE] = td_int((int64_t)rows->current + 1),
    };
    if (index == VALUE || index == GOLDEN_VALUE || index == MEAN_ERROR || index == MAX_ERROR)
        result_if_finite(context, reals[index]);
    else
        td_result_field(context, fields[index]);
}

static void stop(void *state) {
    td_run_divergence_free(&((parted_rows *)state)->found);
}

int td_register_run_divergence(sqlite3 *db, td_error *err) {
    static const td_table_function function = {
        .name = "trend_run_divergence",
        .declaration = run_divergence_columns_sql,
        .columns = COLUMNS,
        .least_arguments = OPTIONS,
        .most_arguments = ARGUMENTS,
        .needs = "the schemas target and golden",
        .safety = SQLITE_VTAB_DIRECTONLY,
        .state_size = sizeof(parted_rows),
        .start = start,
        .next = next,
        .column = column,
        .stop = stop,
    };
    return td_register_table_function(db, &function, err);
}
