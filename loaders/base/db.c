#include "loaders/base/db.h"

#include "loaders/base/db_message.h"
#include "loaders/base/sql_token.h"

#include <stdarg.h>

int td_db_check(td_db *db, int rc) {
    if (rc == SQLITE_OK) return rc;
    /* The host may have switched extended result codes on. */
    int primary = rc & 0xFF;
    /* An interrupt can keep the message of a failure that SQLite was about to retry. */
    bool is_current =
        primary != SQLITE_INTERRUPT && (sqlite3_errcode(db->handle) & 0xFF) == primary;
    return td_fail(db->err, primary, "%s",
                   is_current ? td_db_message(db->handle, NULL) : sqlite3_errstr(rc));
}

int td_db_redirect(td_db *db, const char *written, const char *meant) {
    td_text *kept = td_map_put(&db->redirects, td_text_of(written), sizeof *kept);
    if (!kept) return SQLITE_NOMEM;
    *kept = td_text_of(meant);
    return td_arena_keep(&db->redirects.arena, kept) ? SQLITE_OK : SQLITE_NOMEM;
}

static void add_redirected(td_buffer *out, const td_map *redirects, const char *sql) {
    for (const char *end; *sql; sql = end) {
        const td_text *meant = NULL;
        end = td_sql_skip_token(sql);
        if (*end == '.') {
            const char *table_end = td_sql_skip_word(end + 1);
            meant = td_map_find(redirects, td_text_between(sql, table_end));
            if (meant)
                end = table_end;
            else
                meant = td_map_find(redirects, td_text_between(sql, end));
        }
        td_buffer_add(out, meant ? *meant : td_text_between(sql, end));
    }
}

static int compile(td_db *db, const char *sql, sqlite3_stmt **statement) {
    td_buffer redirected = {0};
    if (db->redirects.count > 0) {
        add_redirected(&redirected, &db->redirects, sql);
        sql = td_buffer_string(&redirected);
    }
    int rc = sql ? sqlite3_prepare_v2(db->handle, sql, -1, statement, NULL) : SQLITE_NOMEM;
    td_buffer_free(&redirected);
    return rc;
}

int td_db_prepare(td_db *db, const char *sql, sqlite3_stmt **statement) {
    sqlite3_stmt **kept = td_map_put(&db->statements, td_text_of(sql), sizeof(sqlite3_stmt *));
    if (!kept) return SQLITE_NOMEM;
    int rc = *kept ? SQLITE_OK : compile(db, sql, kept);
    *statement = *kept;
    return td_db_check(db, rc);
}

int td_db_bind(sqlite3_stmt *statement, int parameter, td_field field) {
    if (field.text.data)
        return sqlite3_bind_text64(statement, parameter, field.text.data, field.text.size,
                                   SQLITE_STATIC, SQLITE_UTF8);
    if (field.integer == TD_NO_INT) return sqlite3_bind_null(statement, parameter);
    return sqlite3_bind_int64(statement, parameter, field.integer);
}

void td_db_stop(sqlite3_stmt *row) {
    (void)sqlite3_reset(row); /* it only repeats the result of the last step */
}

int td_db_next(td_db *db, sqlite3_stmt *row) {
    int rc = sqlite3_step(row);
    if (rc == SQLITE_ROW) return rc;
    if (rc != SQLITE_DONE) rc = td_db_check(db, rc);
    td_db_stop(row);
    return rc;
}

int td_db_finish(td_db *db, sqlite3_stmt *statement) {
    int rc;
    do {
        rc = td_db_next(db, statement);
    } while (rc == SQLITE_ROW);
    return td_done(rc);
}

int td_db_query(td_db *db, const char *sql, td_tuple arguments, sqlite3_stmt **row) {
    int rc = td_db_prepare(db, sql, row);
    for (size_t i = 0;
         rc == SQLITE_OK && i < arguments.count && (int)i < sqlite3_bind_parameter_count(*row); i++)
        rc = td_db_check(db, td_db_bind(*row, (int)i + 1, arguments.fields[i]));
    return rc == SQLITE_OK ? td_db_next(db, *row) : rc;
}

int td_db_execute(td_db *db, const char *sql, td_tuple arguments) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, sql, arguments, &row);
    return rc == SQLITE_ROW ? td_db_finish(db, row) : td_done(rc);
}

int td_db_script(td_db *db, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (!sql) return SQLITE_NOMEM;
    int rc = td_db_check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
    sqlite3_free(sql);
    return rc;
}

int64_t td_column_int(sqlite3_stmt *row, int column) {
    if (sqlite3_column_type(row, column) == SQLITE_NULL) return TD_NO_INT;
    return sqlite3_column_int64(row, column);
}

int td_column_text(sqlite3_stmt *row, int column, td_text *text) {
    *text = TD_NO_TEXT;
    if (sqlite3_column_type(row, column) == SQLITE_NULL) return SQLITE_OK;
    text->data = (const char *)sqlite3_column_text(row, column);
    text->size = (size_t)sqlite3_column_bytes(row, column);
    return text->data ? SQLITE_OK : SQLITE_NOMEM;
}

int td_column_keep(sqlite3_stmt *row, int column, td_arena *arena, td_text *text) {
    int rc = td_column_text(row, column, text);
    return rc == SQLITE_OK && !td_arena_keep(arena, text) ? SQLITE_NOMEM : rc;
}

int td_db_select_int(td_db *db, const char *sql, td_tuple arguments, int64_t *value) {
    sqlite3_stmt *row = NULL;
    *value = TD_NO_INT;
    int rc = td_db_query(db, sql, arguments, &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    *value = td_column_int(row, 0);
    td_db_stop(row);
    return SQLITE_OK;
}

int td_db_select_ids(td_db *db, const char *sql, td_tuple arguments, td_map *ids) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, sql, arguments, &row);
    while (rc == SQLITE_ROW) {
        int64_t id = td_column_int(row, 0);
        int64_t *kept = td_map_put(ids, TD_KEY(id), sizeof id);
        if (kept) *kept = id;
        rc = kept ? td_db_next(db, row) : SQLITE_NOMEM;
    }
    td_db_stop(row);
    return td_done(rc);
}

void td_db_finalize(td_db *db) {
    for (sqlite3_stmt **kept = td_map_first(&db->statements); kept; kept = td_map_next(kept))
        (void)sqlite3_finalize(*kept); /* as in td_db_stop */
    td_map_free(&db->statements);
    td_map_free(&db->redirects);
}
