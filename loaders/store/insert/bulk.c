#include "loaders/store/insert/bulk.h"

/* Longer statements gain nothing: their parameters fall out of the processor's cache. */
enum { ROWS_AT_ONCE = 32 };

void td_bulk_column(td_bulk *bulk, const char *name) {
    const char **next = bulk->columns;
    while (*next)
        next++;
    *next = name;
}

/* Either conflict clause spares SQLite a statement journal. */
static int prepare(td_db *db, const td_bulk *bulk, size_t rows, sqlite3_stmt **statement) {
    td_buffer sql = {0};
    td_buffer_add_string(&sql, bulk->first_wins ? "INSERT OR IGNORE" : "INSERT OR FAIL");
    td_buffer_add_string(&sql, " INTO main.");
    td_buffer_add_string(&sql, bulk->table);
    for (int column = 0; bulk->columns[column]; column++) {
        td_buffer_add_string(&sql, column ? ", " : " (");
        td_buffer_add_string(&sql, bulk->columns[column]);
    }
    for (size_t row = 0; row < rows; row++) {
        td_buffer_add_string(&sql, row ? "), (" : ") VALUES (");
        for (size_t column = 0; bulk->columns[column]; column++) {
            td_buffer_add_string(&sql, column ? ",?" : "?");
            if (column < bulk->shared.count) td_buffer_add_int(&sql, (int64_t)column + 1);
        }
    }
    td_buffer_add_char(&sql, ')');
    int rc = td_buffer_string(&sql) ? td_db_prepare(db, sql.data, statement) : SQLITE_NOMEM;
    td_buffer_free(&sql);
    return rc;
}

/* Inserts rows from `*next` on, `rows` to a statement, while so many are left. */
static int insert_runs(td_db *db, const td_bulk *bulk, size_t rows, size_t *next, size_t count) {
    if (count - *next < rows) return SQLITE_OK;
    int64_t bound[ROWS_AT_ONCE * TD_BULK_COLUMNS];
    for (size_t i = 0; i < rows * TD_BULK_COLUMNS; i++)
        bound[i] = TD_NOT_KNOWN;
    td_binder binder = {.bound = bound};
    int rc = prepare(db, bulk, rows, &binder.statement);
    while (rc == SQLITE_OK && count - *next >= rows) {
        binder.parameter = 0;
        for (size_t column = 0; column < bulk->shared.count; column++)
            td_bind_field(&binder, bulk->shared.fields[column]);
        for (size_t end = *next + rows; *next < end; ++*next)
            bulk->bind(&binder, bulk->rows, *next);
        rc = td_db_check(db, binder.rc);
        if (rc == SQLITE_OK) rc = td_db_finish(db, binder.statement);
    }
    return rc;
}

int td_bulk_insert(td_db *db, const td_bulk *bulk, size_t count) {
    size_t next = 0;
    int rc = insert_runs(db, bulk, ROWS_AT_ONCE, &next, count);
    return rc == SQLITE_OK ? insert_runs(db, bulk, 1, &next, count) : rc;
}
