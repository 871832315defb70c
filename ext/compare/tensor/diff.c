/* trend_tensor_diff(target, golden): the element metrics of two tensor files, as one row. */
#include "ext/compare/tensor/functions.h"
#include "ext/compare/tensor/metrics.h"

enum { STATUS, FIRST_METRIC, FIRST_FIGURE = FIRST_METRIC + 6, COLUMNS = FIRST_FIGURE + 4 };

static const char *const status_names[] = {
    [TD_PAIR_EMPTY] = "empty",       [TD_PAIR_SHAPES_DIFFER] = "shapes differ",
    [TD_PAIR_SCALAR] = "scalar",     [TD_PAIR_NONFINITE_DIFFER] = "non-finite positions differ",
    [TD_PAIR_COMPARED] = "compared",
};

static int start(void *state, const td_table_function *function, sqlite3 *db,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    td_tensor_pair *pair = state;
    td_db host = {.handle = db, .err = err};
    int rc = td_argument_path(arguments[0], &pair->target.path, err);
    if (rc == SQLITE_OK) rc = td_argument_path(arguments[1], &pair->golden.path, err);
    if (rc == SQLITE_OK) rc = td_tensor_pairs_measure(pair, 1, 1, &host);
    td_db_finalize(&host);
    if (rc != SQLITE_OK) return rc;
    return pair->message ? td_fail(err, SQLITE_ERROR, "%s", pair->message) : SQLITE_ROW;
}

static int next(void *state) {
    (void)state;
    return SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int which) {
    enum { TARGET_NORM = FIRST_FIGURE, GOLDEN_NORM, MISMATCHES, OPPOSITES };
    const td_tensor_pair *pair = state;
    const td_element_metrics *six = &pair->msprobe;
    const double metrics[] = {six->cosine,      six->euc_dist,   six->max_abs_err,
                              six->max_rel_err, six->within_1e3, six->within_5e3};
    if (which == STATUS)
        sqlite3_result_text(context, status_names[pair->status], -1, SQLITE_STATIC);
    else if (which < FIRST_FIGURE)
        sqlite3_result_double(context, metrics[which - FIRST_METRIC]);
    if (pair->status < TD_PAIR_SCALAR) return;
    if (which == TARGET_NORM) sqlite3_result_double(context, pair->target.norm);
    if (which == GOLDEN_NORM) sqlite3_result_double(context, pair->golden.norm);
    if (which == MISMATCHES) sqlite3_result_int64(context, pair->nonfinite_mismatches);
    if (which == OPPOSITES) sqlite3_result_int64(context, pair->opposite_infinities);
}

static void stop(void *state) {
    td_tensor_pairs_clear(state, 1);
}

const td_table_function td_tensor_diff = {
    .name = "trend_tensor_diff",
    .declaration =
        "CREATE TABLE x (status TEXT, cosine REAL, euc_dist REAL, max_abs_err REAL, "
        "max_rel_err REAL, within_1e3 REAL, within_5e3 REAL, target_norm REAL, golden_norm REAL, "
        "nonfinite_mismatches INTEGER, opposite_infinities INTEGER, arg_target HIDDEN, "
        "arg_golden HIDDEN, PRIMARY KEY (arg_target, arg_golden)) WITHOUT ROWID",
    .columns = COLUMNS,
    .least_arguments = 2,
    .most_arguments = 2,
    .needs = "the paths of two .npy or .pt files",
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(td_tensor_pair),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};
