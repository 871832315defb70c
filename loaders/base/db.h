/* A connection with its prepared statements. Each is prepared once, on first use, and a failure
 * of any is explained in `err`. */
#ifndef TD_DB_H
#define TD_DB_H
#include "loaders/base/map.h"
#include "loaders/base/tuple.h"

typedef struct td_db {
    sqlite3 *handle;
    td_error *err;
    td_map statements;
    td_map redirects; /* see td_db_redirect */
} td_db;

/* Runs one statement to its end. */
int td_db_execute(td_db *db, const char *sql, td_tuple arguments);
/* Runs any number of statements, formatted as by sqlite3_mprintf, and keeps none prepared. */
int td_db_script(td_db *db, const char *format, ...);

/* Starts a query. Each returns SQLITE_ROW, SQLITE_DONE or an error; a caller that stops at a row
 * calls td_db_stop. Text arguments must outlive the query; spare arguments are ignored. */
int td_db_query(td_db *db, const char *sql, td_tuple arguments, sqlite3_stmt **row);
int td_db_next(td_db *db, sqlite3_stmt *row);
int td_db_finish(td_db *db, sqlite3_stmt *statement); /* steps to the end: SQLITE_OK or an error */
void td_db_stop(sqlite3_stmt *row);

/* The first column of the first row; TD_NO_INT if that is NULL or there is no row. */
int td_db_select_int(td_db *db, const char *sql, td_tuple arguments, int64_t *value);
/* Adds the first column of each row to `ids`, as a key and as its value. */
int td_db_select_ids(td_db *db, const char *sql, td_tuple arguments, td_map *ids);
int64_t td_column_int(sqlite3_stmt *row, int column); /* TD_NO_INT for NULL */
int td_column_text(sqlite3_stmt *row, int column, td_text *text);
int td_column_keep(sqlite3_stmt *row, int column, td_arena *arena, td_text *text); /* a copy */

/* For callers that bind for themselves, then call td_db_next. `db` keeps the statement. */
int td_db_prepare(td_db *db, const char *sql, sqlite3_stmt **statement);
int td_db_bind(sqlite3_stmt *statement, int parameter, td_field field);

/* Makes the name `written` stand for the SQL `meant` in the statements that are prepared from now
 * on, scripts aside. It is a table with its schema, or a schema before any other table. */
int td_db_redirect(td_db *db, const char *written, const char *meant);

/* Explains `rc` with the connection's message, unless it is SQLITE_OK, and returns it. */
int td_db_check(td_db *db, int rc);
/* Finalizes the statements and forgets the redirects. The connection stays open. */
void td_db_finalize(td_db *db);

/* The result of a loop that ran until it got something other than SQLITE_ROW. */
static inline int td_done(int rc) {
    return rc == SQLITE_DONE ? SQLITE_OK : rc;
}

#endif
