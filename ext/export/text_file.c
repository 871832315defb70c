#include "ext/export/text_file.h"

#include "ext/glue/json_real.h"
#include "loaders/base/path.h"
#include "loaders/read/database.h"
#include "loaders/read/json/json_write.h"
#include "loaders/store/reading.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { DRAIN_BYTES = 256 << 10 };

int td_list_file(td_buffer *files, const char *path, int64_t rows) {
    if (files->size > 0 && files->data[files->size - 1] == '}') td_buffer_add_char(files, ',');
    td_buffer_add_char(files, '{');
    td_json_write_string_member(files, "path", path);
    td_json_write_int_member(files, "rows", rows);
    td_buffer_add_char(files, '}');
    return td_buffer_reserve(files, sizeof "]}") ? SQLITE_OK : SQLITE_NOMEM;
}

typedef int schema_test(td_db *db, const char *schema, const char *path);

/* SQLITE_ROW if `test` gives that for one of the connection's databases, else SQLITE_DONE. */
static int find_schema(td_db *db, schema_test *test, const char *path) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, "PRAGMA database_list", TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        const char *schema = (const char *)sqlite3_column_text(row, 1);
        rc = schema ? test(db, schema, path) : SQLITE_NOMEM;
        if (rc != SQLITE_DONE) break;
    }
    td_db_stop(row);
    return rc;
}

static int is_stored_in(td_db *db, const char *schema, const char *path) {
    const char *file = sqlite3_db_filename(db->handle, schema);
    return td_path_same_file(path, file) ? SQLITE_ROW : SQLITE_DONE;
}

/* SQLITE_ROW if it is one, else SQLITE_DONE. */
static int find_database(td_db *db, const char *path) {
    /* Closing a descriptor of an attached file would drop the locks on it. */
    int rc = find_schema(db, is_stored_in, path);
    if (rc != SQLITE_DONE) return rc;
    td_input input;
    td_error unread;
    rc = td_input_open(&input, path, NULL, &unread);
    bool found = rc == SQLITE_OK && td_text_starts_with(td_input_window(&input), TD_SQLITE_MAGIC);
    td_input_close(&input);
    if (rc == SQLITE_NOMEM) return rc;
    return found ? SQLITE_ROW : SQLITE_DONE;
}

/* SQLITE_ROW if `schema` is a trenddb file that was loaded from `path`, else SQLITE_DONE. */
static int find_input(td_db *db, const char *schema, const char *path) {
    const char *sql = "SELECT 1 FROM main.sources WHERE path = ?1 AND status <> 'ignored'";
    td_db file = {.handle = db->handle, .err = db->err};
    sqlite3_stmt *row = NULL;
    int rc = td_reading_begin(&file, schema);
    if (rc == SQLITE_OK) rc = td_db_query(&file, sql, TD_TUPLE(td_str(path)), &row);
    td_db_finalize(&file);
    return rc == TD_MISUSE ? SQLITE_DONE : rc;
}

static int check_destination(td_db *db, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return SQLITE_OK;
    if (!S_ISREG(status.st_mode))
        return td_fail(db->err, SQLITE_ERROR, "%s is no file; give the name of the file to write",
                       path);
    int rc = find_database(db, path);
    if (rc == SQLITE_ROW)
        return td_fail(db->err, SQLITE_ERROR, "%s is a database, and is not overwritten", path);
    if (rc != SQLITE_DONE) return rc;

    char *absolute = realpath(path, NULL);
    if (!absolute) return td_fail_errno(db->err, SQLITE_ERROR, path);
    rc = find_schema(db, find_input, absolute);
    free(absolute);
    if (rc != SQLITE_ROW) return td_done(rc);
    return td_fail(db->err, SQLITE_ERROR, "%s is an input of this database, and is not overwritten",
                   path);
}

int td_text_file_open(td_text_file *file, td_db *db, const char *path) {
    *file = (td_text_file){.err = db->err};
    int rc = check_destination(db, path);
    if (rc == SQLITE_OK) rc = td_staged_file_begin(&file->staged, path);
    if (rc != SQLITE_OK) return rc;
    file->stream = fopen(file->staged.temporary, "wbx");
    return file->stream ? SQLITE_OK : td_fail_errno(db->err, SQLITE_CANTOPEN, path);
}

static int write_text(td_text_file *file) {
    td_text text = td_buffer_text(&file->text);
    if (file->text.failed) return SQLITE_NOMEM;
    file->text.size = 0;
    if (fwrite(text.data, 1, text.size, file->stream) == text.size) return SQLITE_OK;
    return td_fail_errno(file->err, SQLITE_IOERR, file->staged.path);
}

int td_text_file_drain(td_text_file *file) {
    return file->text.size > DRAIN_BYTES ? write_text(file) : td_buffer_status(&file->text);
}

int td_text_file_commit(td_text_file *file, int64_t rows, td_buffer *files) {
    int rc = write_text(file);
    if (rc == SQLITE_OK) rc = td_list_file(files, file->staged.path, rows);
    if (rc != SQLITE_OK) return rc;
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0) return td_fail_errno(file->err, SQLITE_IOERR, file->staged.path);
    return td_staged_file_commit(&file->staged, file->err);
}

void td_text_file_close(td_text_file *file) {
    /* It has been committed by now, or else is not wanted. */
    if (file->stream) (void)fclose(file->stream);
    td_staged_file_end(&file->staged);
    td_buffer_free(&file->text);
}

static bool needs_quotes(td_text text) {
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == ',' || c == ';' || c == '"' || c == '\r' || c == '\n') return true;
    }
    return false;
}

void td_write_csv_text(td_buffer *out, td_text text) {
    bool is_formula = text.size > 0 && text.data[0] && strchr("=+-@\t\r", text.data[0]);
    if (!is_formula && !needs_quotes(text)) {
        td_buffer_add(out, text);
        return;
    }
    td_buffer_add_string(out, is_formula ? "\"'" : "\"");
    while (text.data) {
        td_buffer_add(out, td_text_take_first(&text, '"'));
        if (text.data) td_buffer_add_string(out, "\"\"");
    }
    td_buffer_add_char(out, '"');
}

int td_write_column(td_buffer *out, sqlite3_stmt *row, int column) {
    td_text text;
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_NULL:
        td_buffer_add_string(out, "null");
        return SQLITE_OK;
    case SQLITE_INTEGER:
        td_buffer_add_int(out, sqlite3_column_int64(row, column));
        return SQLITE_OK;
    case SQLITE_FLOAT:
        td_json_write_real(out, sqlite3_column_double(row, column));
        return SQLITE_OK;
    default:
        if (td_column_text(row, column, &text) != SQLITE_OK) return SQLITE_NOMEM;
        td_json_write_string(out, text);
        return SQLITE_OK;
    }
}
