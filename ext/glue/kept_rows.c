#include "ext/glue/kept_rows.h"

/* cell(n) is column n of the call's current row. */
static void sql_cell(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    const td_running_call *call = sqlite3_user_data(context);
    call->column(call->state, context, sqlite3_value_int(argv[0]));
}

/* The parts of the statements that depend on the columns. */
enum { COLUMNS, CELLS, INDEXED, CONDITION, PARTS };

/* The columns have no type, which keeps each value as it is. A key is a copy as a number where it
 * looks like one, so that it matches however the user's query converts the two sides. */
static int write_parts(int columns, td_key_columns keys, char *parts[static PARTS]) {
    sqlite3_str *texts[PARTS];
    for (int part = 0; part < PARTS; part++)
        texts[part] = sqlite3_str_new(NULL);
    sqlite3_str_appendall(texts[CONDITION], "true");
    for (int i = 0; i < columns; i++) {
        sqlite3_str_appendf(texts[COLUMNS], "c%d, ", i);
        sqlite3_str_appendf(texts[CELLS], "cell(%d), ", i);
    }
    for (int i = 0; i < TD_MOST_KEY_COLUMNS; i++) {
        if (!(keys & (1 << i))) continue;
        sqlite3_str_appendf(texts[COLUMNS], "k%d NUMERIC AS (c%d), ", i, i);
        sqlite3_str_appendf(texts[INDEXED], "k%d, ", i);
        sqlite3_str_appendf(texts[CONDITION], " AND k%d IS ?", i);
    }
    sqlite3_str_appendall(texts[INDEXED], "place");
    int rc = SQLITE_OK;
    for (int part = 0; part < PARTS; part++)
        if (!(parts[part] = sqlite3_str_finish(texts[part]))) rc = SQLITE_NOMEM;
    return rc;
}

static int prepare(td_db *db, const char *format, const char *part, sqlite3_stmt **statement) {
    char *sql = sqlite3_mprintf(format, part);
    int rc = sql ? td_db_prepare(db, sql, statement) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return rc;
}

static int open_table(td_db *db, td_running_call *call, const char *columns) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int rc = sqlite3_open_v2("", &db->handle, flags, NULL);
    if (rc == SQLITE_OK)
        rc =
            sqlite3_create_function(db->handle, "cell", 1, SQLITE_UTF8, call, sql_cell, NULL, NULL);
    if (rc != SQLITE_OK) return td_db_check(db, rc);
    return td_db_script(
        db, "PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE kept (%splace INTEGER PRIMARY KEY)",
        columns);
}

int td_kept_rows_fill(td_kept_rows *kept, td_running_call *call, td_key_columns keys,
                      td_error *err) {
    char *parts[PARTS];
    sqlite3_stmt *insert = NULL;
    td_db *db = &kept->db;
    db->err = err;
    int rc = write_parts(call->columns, keys, parts);
    if (rc == SQLITE_OK) rc = open_table(db, call, parts[COLUMNS]);
    if (rc == SQLITE_OK)
        rc = prepare(db, "INSERT INTO kept VALUES (%sNULL)", parts[CELLS], &insert);
    if (rc == SQLITE_OK) rc = call->started;
    while (rc == SQLITE_ROW && (rc = td_db_finish(db, insert)) == SQLITE_OK)
        rc = call->next(call->state);
    if (rc == SQLITE_DONE)
        rc = td_db_script(db, "CREATE INDEX by_key ON kept (%s)", parts[INDEXED]);
    if (rc == SQLITE_OK)
        rc = prepare(db, "SELECT * FROM kept WHERE %s ORDER BY place", parts[CONDITION],
                     &kept->search);
    for (int part = 0; part < PARTS; part++)
        sqlite3_free(parts[part]);
    return rc;
}

int td_kept_rows_find(td_kept_rows *kept, sqlite3_value **values, td_error *err) {
    kept->db.err = err;
    td_db_stop(kept->search);
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < sqlite3_bind_parameter_count(kept->search); i++)
        rc = td_db_check(&kept->db, sqlite3_bind_value(kept->search, i + 1, values[i]));
    return rc == SQLITE_OK ? td_kept_rows_next(kept) : rc;
}

int td_kept_rows_next(td_kept_rows *kept) {
    return td_db_next(&kept->db, kept->search);
}

void td_kept_rows_free(td_kept_rows *kept) {
    td_db_finalize(&kept->db);
    (void)sqlite3_close(kept->db.handle); /* every statement has been finalized */
    *kept = (td_kept_rows){0};
}
