/* trend_tensor(path): the elements of a tensor file, in row-major order. */
#include "ext/compare/tensor/functions.h"
#include "ext/glue/functions.h"
#include "loaders/read/tensor/tiles.h"

enum { POSITION, INDICES, VALUE, IMAGINARY, COLUMNS };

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

static int arrive(elements *self) {
    if (self->in_tile == self->tiles.count) {
        int rc = td_tiles_next(&self->tiles, self->err);
        if (rc != SQLITE_ROW) return rc;
        self->in_tile = 0;
    }
    if (first_number(self) % TD_RUN == 0)
        td_tiles_decode(&self->tiles, 0, first_number(self), self->run);
    return SQLITE_ROW;
}

static int start(void *state, const td_table_function *function, sqlite3 *db,
                 sqlite3_value **arguments, td_error *err) {
    (void)function, (void)db;
    elements *self = state;
    const char *path = NULL;
    int rc = td_argument_path(arguments[0], &path, err);
    if (rc != SQLITE_OK) return rc;
    self->is_open = true;
    self->err = err;
    rc = td_tensor_open(&self->tensor, path, err);
    if (rc == SQLITE_OK) rc = td_tiles_begin(&self->tiles, &self->tensor, NULL);
    return rc == SQLITE_OK ? arrive(self) : rc;
}

static int next(void *state) {
    elements *self = state;
    self->position++;
    self->in_tile++;
    return arrive(self);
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

static void column(void *state, sqlite3_context *context, int which) {
    const elements *self = state;
    const double *parts = &self->run[first_number(self) % TD_RUN];
    if (which == POSITION) sqlite3_result_int64(context, self->position);
    if (which == INDICES) result_indices(self, context);
    if (which == VALUE) result_value(self, context, parts[0]);
    if (which == IMAGINARY && self->tensor.element->parts == 2)
        sqlite3_result_double(context, parts[1]);
}

static void stop(void *state) {
    elements *self = state;
    td_tiles_end(&self->tiles);
    if (self->is_open) td_tensor_close(&self->tensor);
}

const td_table_function td_tensor_elements = {
    .name = "trend_tensor",
    .declaration = "CREATE TABLE x (position INTEGER, indices TEXT, value NUMERIC, imaginary REAL, "
                   "arg_path HIDDEN, PRIMARY KEY (arg_path, position)) WITHOUT ROWID",
    .columns = COLUMNS,
    .least_arguments = 1,
    .most_arguments = 1,
    .needs = "the path of a .npy or .pt file",
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(elements),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};
