/* The SQL functions on tensor files. */
#include "ext/glue/functions.h"

#include "ext/compare/checkpoint/diff.h"
#include "ext/compare/tensor/workers.h"
#include "ext/glue/table_function.h"
#include "loaders/read/tensor/tiles.h"

/* NULL, or text with a NUL in it, is no path. */
static int read_path(sqlite3_value *value, const char **path, td_error *err) {
    td_text text;
    int rc = td_argument_text(value, &text);
    if (rc != SQLITE_OK) return rc;
    *path = text.data;
    if (text.data && strlen(text.data) == text.size) return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "needs the path of a .npy or .pt file");
}

/* trend_tensor_info(path): the type and layout of a tensor file, as JSON. */

static int describe(const char *path, td_buffer *json, td_error *err) {
    td_tensor tensor;
    int rc = td_tensor_open(&tensor, path, err);
    td_tensor_close(&tensor);
    if (rc != SQLITE_OK) return rc;
    td_buffer_add_string(json, "{\"dtype\":\"");
    td_buffer_add_string(json, tensor.element->name);
    td_buffer_add_string(json, "\",\"shape\":");
    td_tensor_write_axes(&tensor, tensor.shape, json);
    td_buffer_add_string(json, ",\"stride\":");
    td_tensor_write_axes(&tensor, tensor.stride, json);
    td_buffer_add_string(json, ",\"offset\":");
    td_buffer_add_int(json, tensor.offset);
    td_buffer_add_char(json, '}');
    return SQLITE_OK;
}

static void sql_tensor_info(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_error err;
    td_buffer json = {0};
    const char *path = NULL;
    int rc = read_path(argv[0], &path, &err);
    if (rc == SQLITE_OK) rc = describe(path, &json, &err);
    if (rc == SQLITE_OK)
        td_result_buffer(context, &json);
    else
        td_result_error(context, "trend_tensor_info", rc, &err);
}

/* trend_tensor(path): the elements of a tensor file, in row-major order. */

enum { POSITION, INDICES, VALUE, IMAGINARY, ELEMENT_COLUMNS };

typedef struct elements {
    bool is_open;
    td_tensor tensor;
    td_tiles tiles;
    td_error *err;
    int64_t position;
    size_t in_tile;
    double run[TD_RUN];
} elements;

/* Which number of the tile is the current element's first. */
static size_t first_number(const elements *self) {
    return self->in_tile * (size_t)self->tensor.element->parts;
}

static int decode_current(elements *self) {
    if (self->in_tile == self->tiles.count) {
        int rc = td_tiles_next(&self->tiles, self->err);
        if (rc != SQLITE_ROW) return rc;
        self->in_tile = 0;
    }
    if (first_number(self) % TD_RUN == 0)
        td_tiles_decode(&self->tiles, 0, first_number(self), self->run);
    return SQLITE_ROW;
}

static int start_elements(void *state, const td_table_function *function, sqlite3 *db,
                          sqlite3_value **arguments, td_error *err) {
    (void)function, (void)db;
    elements *self = state;
    const char *path = NULL;
    int rc = read_path(arguments[0], &path, err);
    if (rc != SQLITE_OK) return rc;
    self->is_open = true;
    self->err = err;
    rc = td_tensor_open(&self->tensor, path, err);
    if (rc == SQLITE_OK) rc = td_tiles_begin(&self->tiles, &self->tensor, NULL);
    return rc == SQLITE_OK ? decode_current(self) : rc;
}

static int next_element(void *state) {
    elements *self = state;
    self->position++;
    self->in_tile++;
    return decode_current(self);
}

static void result_indices(const elements *self, sqlite3_context *context) {
    int64_t indices[TD_MOST_AXES];
    int64_t rest = self->position;
    for (int axis = self->tensor.axes - 1; axis >= 0; axis--) {
        indices[axis] = rest % self->tensor.shape[axis];
        rest /= self->tensor.shape[axis];
    }
    td_buffer json = {0};
    td_tensor_write_axes(&self->tensor, indices, &json);
    td_result_buffer(context, &json);
}

/* Integers stay exact, but for those of uint64 that SQLite cannot hold. */
static void result_value(const elements *self, sqlite3_context *context, double number) {
    const td_element *element = self->tensor.element;
    int64_t integer = 0;
    if (element->part_size == sizeof integer)
        memcpy(&integer, self->tiles.bytes[0] + first_number(self) * sizeof integer,
               sizeof integer);
    else if (element->is_integer)
        integer = (int64_t)number;
    if (element->is_integer && (integer < 0) == (number < 0))
        sqlite3_result_int64(context, integer);
    else
        sqlite3_result_double(context, number);
}

static void element_column(void *state, sqlite3_context *context, int which) {
    const elements *self = state;
    const double *parts = &self->run[first_number(self) % TD_RUN];
    if (which == POSITION) sqlite3_result_int64(context, self->position);
    if (which == INDICES) result_indices(self, context);
    if (which == VALUE) result_value(self, context, parts[0]);
    if (which == IMAGINARY && self->tensor.element->parts == 2)
        sqlite3_result_double(context, parts[1]);
}

static void stop_elements(void *state) {
    elements *self = state;
    td_tiles_end(&self->tiles);
    if (self->is_open) td_tensor_close(&self->tensor);
}

static const td_table_function elements_table = {
    .name = "trend_tensor",
    .declaration = "CREATE TABLE x (position INTEGER, indices TEXT, value NUMERIC, imaginary REAL, "
                   "arg_path HIDDEN, PRIMARY KEY (arg_path, position)) WITHOUT ROWID",
    .columns = ELEMENT_COLUMNS,
    .least_arguments = 1,
    .most_arguments = 1,
    .needs = "the path of a .npy or .pt file",
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(elements),
    .start = start_elements,
    .next = next_element,
    .column = element_column,
    .stop = stop_elements,
};

/* trend_tensor_diff(target, golden): the element metrics of two tensor files, as one row. */

enum { STATUS, FIRST_METRIC, FIRST_FIGURE = FIRST_METRIC + 6, DIFF_COLUMNS = FIRST_FIGURE + 4 };

static const char *const status_names[] = {
    [TD_PAIR_EMPTY] = "empty",       [TD_PAIR_SHAPES_DIFFER] = "shapes differ",
    [TD_PAIR_SCALAR] = "scalar",     [TD_PAIR_NONFINITE_DIFFER] = "non-finite positions differ",
    [TD_PAIR_COMPARED] = "compared",
};

static int start_diff(void *state, const td_table_function *function, sqlite3 *db,
                      sqlite3_value **arguments, td_error *err) {
    (void)function;
    td_tensor_pair *pair = state;
    td_db host = {.handle = db, .err = err};
    int rc = read_path(arguments[0], &pair->target.path, err);
    if (rc == SQLITE_OK) rc = read_path(arguments[1], &pair->golden.path, err);
    if (rc == SQLITE_OK) rc = td_tensor_pairs_measure(pair, 1, 1, &host);
    td_db_finalize(&host);
    if (rc != SQLITE_OK) return rc;
    return pair->message ? td_fail(err, SQLITE_ERROR, "%s", pair->message) : SQLITE_ROW;
}

static int next_diff(void *state) {
    (void)state;
    return SQLITE_DONE;
}

static void diff_column(void *state, sqlite3_context *context, int which) {
    enum { TARGET_NORM = FIRST_FIGURE, GOLDEN_NORM, MISMATCHES, OPPOSITES };
    const td_tensor_pair *pair = state;
    const td_element_metrics *msprobe = &pair->msprobe;
    const double metrics[] = {msprobe->cosine,      msprobe->euc_dist,   msprobe->max_abs_err,
                              msprobe->max_rel_err, msprobe->within_1e3, msprobe->within_5e3};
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

static void stop_diff(void *state) {
    td_tensor_pairs_clear(state, 1);
}

static const td_table_function diff_table = {
    .name = "trend_tensor_diff",
    .declaration =
        "CREATE TABLE x (status TEXT, cosine REAL, euc_dist REAL, max_abs_err REAL, "
        "max_rel_err REAL, within_1e3 REAL, within_5e3 REAL, target_norm REAL, golden_norm REAL, "
        "nonfinite_mismatches INTEGER, opposite_infinities INTEGER, arg_target HIDDEN, "
        "arg_golden HIDDEN, PRIMARY KEY (arg_target, arg_golden)) WITHOUT ROWID",
    .columns = DIFF_COLUMNS,
    .least_arguments = 2,
    .most_arguments = 2,
    .needs = "the paths of two .npy or .pt files",
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(td_tensor_pair),
    .start = start_diff,
    .next = next_diff,
    .column = diff_column,
    .stop = stop_diff,
};

/* trend_checkpoint_diff(target, golden): the tensors that differ, the worst first. */

typedef struct differences {
    td_checkpoint_diff diff;
    size_t current;
} differences;

static int start_differences(void *state, const td_table_function *function, sqlite3 *db,
                             sqlite3_value **arguments, td_error *err) {
    (void)function;
    differences *self = state;
    td_db host = {.handle = db, .err = err};
    const char *paths[2];
    int rc = read_path(arguments[0], &paths[0], err);
    if (rc == SQLITE_OK) rc = read_path(arguments[1], &paths[1], err);
    if (rc == SQLITE_OK) rc = td_checkpoints_compare(&self->diff, paths, 0, &host);
    td_db_finalize(&host);
    if (rc != SQLITE_OK) return rc;
    return self->diff.count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

static int next_difference(void *state) {
    differences *self = state;
    return ++self->current < self->diff.count ? SQLITE_ROW : SQLITE_DONE;
}

static void difference_column(void *state, sqlite3_context *context, int which) {
    const differences *self = state;
    const td_tensor_difference *row = &self->diff.rows[self->current];
    if (which < TD_DIFFERENCE_TEXTS)
        td_result_field(context, td_txt(row->texts[which]));
    else
        sqlite3_result_double(context, row->figures[which - TD_DIFFERENCE_TEXTS]);
}

static void stop_differences(void *state) {
    differences *self = state;
    td_checkpoint_diff_free(&self->diff);
}

static const td_table_function differences_table = {
    .name = "trend_checkpoint_diff",
    .declaration = "CREATE TABLE x (name TEXT, status TEXT, target TEXT, golden TEXT, "
                   "rel_err REAL, max_abs_err REAL, cosine REAL, arg_target HIDDEN, "
                   "arg_golden HIDDEN, PRIMARY KEY (name, arg_target, arg_golden)) WITHOUT ROWID",
    .columns = TD_DIFFERENCE_TEXTS + TD_DIFFERENCE_FIGURES,
    .least_arguments = 2,
    .most_arguments = 2,
    .needs = "the paths of two checkpoints",
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(differences),
    .start = start_differences,
    .next = next_difference,
    .column = difference_column,
    .stop = stop_differences,
};

int td_register_tensors(sqlite3 *db, td_error *err) {
    static const td_scalar info = {"trend_tensor_info", 1, 1, TD_DIRECT, sql_tensor_info};
    int rc = td_register_scalars(db, &info, 1, err);
    if (rc == SQLITE_OK) rc = td_register_table_function(db, &elements_table, err);
    if (rc == SQLITE_OK) rc = td_register_table_function(db, &differences_table, err);
    return rc == SQLITE_OK ? td_register_table_function(db, &diff_table, err) : rc;
}
