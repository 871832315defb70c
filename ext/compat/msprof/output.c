#include "ext/compat/msprof/output.h"

#include "ext/export/rows.h"
#include "ext/export/text_file.h"
#include "loaders/base/path.h"
#include "loaders/formats/ascend_raw/outputs.h"

static int make_folder_for(td_msprof *run, const char *path) {
    if (!path) return SQLITE_NOMEM;
    const char *folder = td_arena_copy(&run->arena, td_path_folder(td_text_of(path)));
    return folder ? td_path_make_folders(folder, run->call->db.err) : SQLITE_NOMEM;
}

static int list_output(td_collection *collection, const char *path) {
    return collection->lists_outputs ? td_own_output_add(path, collection->db.err) : SQLITE_OK;
}

static int write_row(td_buffer *out, sqlite3_stmt *row, td_file_shape shape, bool is_first) {
    if (shape == TD_CSV_ROWS) {
        int rc = is_first ? td_write_csv_header(out, row) : SQLITE_OK;
        return rc == SQLITE_OK ? td_write_csv_row(out, row, "N/A") : rc;
    }
    if (is_first) td_buffer_add_char(out, shape == TD_JSON_MEMBERS ? '{' : '[');
    if (shape == TD_JSON_ROWS) return td_write_json_row(out, row, is_first, "N/A");
    td_text piece;
    int rc = td_column_text(row, 0, &piece);
    td_buffer_add_string(out, is_first ? "\n" : ",\n");
    td_buffer_add(out, piece);
    return rc;
}

/* `row` stands on the first row. */
static int write_rows(td_collection *collection, const char *path, td_file_shape shape,
                      sqlite3_stmt *row) {
    td_text_file file;
    int64_t count = 0;
    int rc = td_text_file_open(&file, &collection->db, path);
    while (rc == SQLITE_OK) {
        rc = write_row(&file.text, row, shape, count++ == 0);
        if (rc == SQLITE_OK) rc = td_text_file_drain(&file);
        if (rc == SQLITE_OK) rc = td_db_next(&collection->db, row);
        if (rc == SQLITE_ROW) rc = SQLITE_OK;
    }
    if (shape != TD_CSV_ROWS)
        td_buffer_add_string(&file.text, shape == TD_JSON_MEMBERS ? "\n}\n" : "\n]\n");
    if (rc == SQLITE_DONE) rc = list_output(collection, path);
    if (rc == SQLITE_OK) rc = td_text_file_commit(&file, count, &collection->run->files);
    td_text_file_close(&file);
    return rc;
}

int td_collection_write(td_collection *collection, const char *path, td_file_shape shape,
                        const char *sql, const char *argument) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(&collection->db, sql, TD_TUPLE(td_str(argument)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = make_folder_for(collection->run, path);
    if (rc == SQLITE_OK) rc = write_rows(collection, path, shape, row);
    td_db_stop(row);
    return rc;
}

int td_new_database_fill(td_new_database *file, td_collection *collection, const char *path,
                         const char *script) {
    td_db *db = &collection->db;
    int rc = script ? make_folder_for(collection->run, path) : SQLITE_NOMEM;
    if (rc == SQLITE_OK && !file->staged.temporary) rc = td_staged_file_begin(&file->staged, path);
    if (rc != SQLITE_OK) return rc;
    int64_t changes_before = sqlite3_total_changes64(db->handle);
    rc = td_db_script(db, "ATTACH %Q AS output; BEGIN; %s; COMMIT; DETACH output",
                      file->staged.temporary, script);
    file->rows += sqlite3_total_changes64(db->handle) - changes_before;
    /* This leaves no journal behind; the connection is closed next. */
    if (rc != SQLITE_OK) (void)sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    return rc;
}

int td_new_database_end(td_new_database *file, td_msprof *run, int rc) {
    if (!file->staged.temporary) return rc;
    if (rc == SQLITE_OK) rc = td_list_file(&run->files, file->staged.path, file->rows);
    if (rc == SQLITE_OK) rc = td_staged_file_commit_database(&file->staged, run->call->db.err);
    td_staged_file_end(&file->staged);
    return rc;
}

int td_collection_write_database(td_collection *collection, const char *path, const char *script) {
    td_new_database file = {0};
    int rc = td_new_database_fill(&file, collection, path, script);
    if (rc == SQLITE_OK) rc = list_output(collection, path);
    return td_new_database_end(&file, collection->run, rc);
}
