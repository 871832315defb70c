#include "loaders/merge/shard.h"

#include "loaders/base/path.h"
#include "loaders/merge/shard.sql.h"
#include "loaders/store/reading.h"

#include <sys/stat.h>

int td_shard_open(td_database *shard, const char *path, td_db *into) {
    struct stat status;
    *shard = (td_database){0};
    if (stat(path, &status) != 0) return td_fail_errno(into->err, SQLITE_ERROR, "cannot be read");
    if (!S_ISREG(status.st_mode))
        return td_fail(into->err, SQLITE_ERROR, "it is no file; a shard is a trenddb database");
    /* Closing any descriptor of a database would drop this process's locks on it. */
    if (td_path_same_file(path, sqlite3_db_filename(into->handle, "main")))
        return td_fail(into->err, SQLITE_ERROR, "it is the database being merged into");

    int rc = td_database_open(shard, path, NULL, into->err);
    if (rc == SQLITE_OK) rc = td_db_script(&shard->db, "BEGIN");
    if (rc == SQLITE_OK) rc = td_reading_begin(&shard->db, NULL);
    return rc == SQLITE_OK ? td_db_script(&shard->db, "%s", make_notes_sql) : rc;
}

int td_shard_forget_notes(td_database *shard) {
    return td_db_script(&shard->db, "%s", forget_notes_sql);
}

int td_column_fields(sqlite3_stmt *row, int first, td_field *fields, size_t count) {
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < (int)count; i++) {
        bool is_integer = sqlite3_column_type(row, first + i) == SQLITE_INTEGER;
        fields[i] = td_int(is_integer ? sqlite3_column_int64(row, first + i) : TD_NO_INT);
        if (!is_integer) rc = td_column_text(row, first + i, &fields[i].text);
    }
    return rc;
}
