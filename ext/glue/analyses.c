/* Each file of sql/ is a table-valued function. Its arguments are the names of schemas, which stand
 * in its query as target and golden. One without arguments reads the main database. */
#include "ext/diagnose/tables.h"
#include "ext/glue/functions.h"
#include "loaders/store/reading.h"
#include "sql/catalog.h"

typedef struct query {
    td_db db;
    sqlite3_stmt *row;
} query;

static int start(void *state, const td_table_function *function, sqlite3 *db,
                 sqlite3_value **arguments, td_error *err) {
    query *self = state;
    const char *const qualifiers[] = {"target", "golden"};
    self->db = (td_db){.handle = db, .err = err};
    int rc = function->most_arguments == 0 ? td_reading_begin(&self->db, NULL) : SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < function->most_arguments; i++) {
        td_text schema;
        rc = td_argument_text(arguments[i], &schema);
        td_scope scope = {.schema = schema.data ? schema.data : ""};
        if (rc == SQLITE_OK) rc = td_reading_begin_as(&self->db, qualifiers[i], &scope);
    }
    if (rc != SQLITE_OK) return rc;
    return td_db_query(&self->db, function->data, TD_EMPTY_TUPLE, &self->row);
}

static int next(void *state) {
    query *self = state;
    return td_db_next(&self->db, self->row);
}

static void column(void *state, sqlite3_context *context, int index) {
    sqlite3_result_value(context, sqlite3_column_value(((query *)state)->row, index));
}

static void stop(void *state) {
    td_db_finalize(&((query *)state)->db);
}

#define ANALYSIS(file, column_count, argument_count, argument_names)                               \
    &(const td_table_function){                                                                    \
        .name = "trend_" #file,                                                                    \
        .declaration = file##_columns_sql,                                                         \
        .columns = (column_count),                                                                 \
        .least_arguments = (argument_count),                                                       \
        .most_arguments = (argument_count),                                                        \
        .needs = (argument_names),                                                                 \
        .safety = SQLITE_VTAB_DIRECTONLY,                                                          \
        .data = file##_sql,                                                                        \
        .state_size = sizeof(query),                                                               \
        .start = start,                                                                            \
        .next = next,                                                                              \
        .column = column,                                                                          \
        .stop = stop,                                                                              \
    },

static const td_table_function *const analyses[] = {&td_nonfinite_table, &td_spikes_table,
                                                    &td_drift_table, &td_outliers_table,
                                                    TD_ANALYSES(ANALYSIS)};

int td_register_analyses(sqlite3 *db, td_error *err) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(analyses); i++)
        rc = td_register_table_function(db, analyses[i], err);
    return rc;
}
