/* The queries of sql/ as table-valued functions. Their arguments are the names of schemas, which
 * stand in a query as {1}, {2} and so on. */
#include "ext/functions.h"
#include "ext/table_function.h"
#include "loaders/base/db.h"
#include "loaders/base/identity.h"
#include "sql/profile_diff.sql.h"

typedef struct query {
    td_db db;
    sqlite3_stmt *row;
} query;

static int check_schema(td_db *db, td_text schema) {
    if (!schema.data || !sqlite3_db_filename(db->handle, schema.data))
        return td_fail(db->err, TD_MISUSE,
                       "no database is attached as \"%.*s\"; see PRAGMA database_list",
                       TD_QUOTE(schema.data ? schema : td_text_of("")));
    int64_t application = 0;
    char *sql = sqlite3_mprintf("PRAGMA \"%w\".application_id", schema.data);
    int rc = sql ? td_db_select_int(db, sql, TD_EMPTY_TUPLE, &application) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (rc != SQLITE_OK || application == TD_APPLICATION_ID) return rc;
    return td_fail(db->err, TD_MISUSE, "\"%.*s\" is not a trenddb database", TD_QUOTE(schema));
}

static int add_schema(td_db *db, sqlite3_value *argument, td_buffer *sql) {
    td_text schema;
    int rc = td_argument_text(argument, &schema);
    if (rc == SQLITE_OK) rc = check_schema(db, schema);
    if (rc != SQLITE_OK) return rc;
    char *quoted = sqlite3_mprintf("\"%w\"", schema.data);
    if (!quoted) return SQLITE_NOMEM;
    td_buffer_add_string(sql, quoted);
    sqlite3_free(quoted);
    return SQLITE_OK;
}

static int start(void *state, const td_table_function *function, sqlite3 *db,
                 sqlite3_value **arguments, td_error *err) {
    query *self = state;
    td_buffer sql = {0};
    int rc = SQLITE_OK;
    self->db = (td_db){.handle = db, .err = err};
    for (td_text rest = td_text_of(function->sql); rc == SQLITE_OK && rest.data;) {
        td_buffer_add(&sql, td_text_take_first(&rest, '{'));
        if (rest.data)
            rc = add_schema(&self->db, arguments[td_text_take_first(&rest, '}').data[0] - '1'],
                            &sql);
    }
    if (rc == SQLITE_OK)
        rc = td_buffer_string(&sql) ? td_db_query(&self->db, sql.data, TD_EMPTY_TUPLE, &self->row)
                                    : SQLITE_NOMEM;
    td_buffer_free(&sql);
    return rc;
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

#define RUNS(query_sql)                                                                            \
    .safety = SQLITE_VTAB_DIRECTONLY, .sql = (query_sql), .state_size = sizeof(query),             \
    .start = start, .next = next, .column = column, .stop = stop

static const td_table_function analyses[] = {
    {"trend_profile_diff", profile_diff_columns_sql, 6, 2, 2, "two schemas, target and golden",
     RUNS(profile_diff_sql)},
};

int td_register_analyses(sqlite3 *db, td_error *err) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(analyses); i++)
        rc = td_register_table_function(db, &analyses[i], err);
    return rc;
}
