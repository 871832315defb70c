#include "loaders/read/database.h"

#include "loaders/base/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { JOURNAL_KIND_AT = 18, WRITE_AHEAD_LOG = 2, BUSY_WAIT_MS = 5000 };

static int copy_rest(td_input *input, FILE *copy, td_error *err) {
    for (;;) {
        td_text window = td_input_window(input);
        if (fwrite(window.data, 1, window.size, copy) != window.size)
            return td_fail_errno(err, SQLITE_IOERR, "writing a temporary file");
        input->at = input->end;
        if (input->is_last) break;
        int rc = td_input_more(input, err);
        if (rc != SQLITE_OK) return rc;
    }
    return td_input_check_end(input, err) == SQLITE_OK ? SQLITE_OK : TD_DAMAGED;
}

static int unpack(td_database *database, td_input *input, td_error *err) {
    char *path = NULL;
    int descriptor;
    int rc = td_path_make_temporary(&path, &descriptor, err);
    if (rc != SQLITE_OK) {
        sqlite3_free(path);
        return rc;
    }
    database->unpacked = path;
    FILE *copy = fdopen(descriptor, "wb");
    if (!copy) {
        (void)close(descriptor);
        return SQLITE_NOMEM;
    }
    rc = copy_rest(input, copy, err);
    if (fclose(copy) != 0 && rc == SQLITE_OK) rc = td_fail_errno(err, SQLITE_IOERR, path);
    return rc;
}

/* mode=ro would create a log beside a file in WAL mode; immutable=1 would miss one that exists. */
static char *make_uri(const char *path, bool is_wal) {
    char *log = sqlite3_mprintf("%s-wal", path);
    if (!log) return NULL;
    bool is_immutable = is_wal && access(log, F_OK) != 0;
    sqlite3_free(log);

    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, "file:");
    for (const char *at = path; *at; at++)
        sqlite3_str_appendf(uri, strchr("%?#", *at) ? "%%%02X" : "%c", (unsigned char)*at);
    sqlite3_str_appendall(uri, is_immutable ? "?immutable=1" : "?mode=ro");
    return sqlite3_str_finish(uri);
}

static int connect_to(td_db *db, const char *path, bool is_wal) {
    char *uri = make_uri(path, is_wal);
    if (!uri) return SQLITE_NOMEM;
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int rc = td_db_check(db, sqlite3_open_v2(uri, &db->handle, flags, NULL));
    sqlite3_free(uri);
    if (rc == SQLITE_OK) rc = td_db_check(db, sqlite3_busy_timeout(db->handle, BUSY_WAIT_MS));
    if (rc == SQLITE_OK) rc = td_db_script(db, "PRAGMA trusted_schema = OFF");
    return td_database_fault(rc);
}

int td_database_open(td_database *database, const char *path, td_meter *meter, td_error *err) {
    *database = (td_database){.db.err = err};
    td_input input;
    bool is_wal = false;
    int rc = td_input_open_bytes(&input, path, meter, err);
    if (rc == SQLITE_OK) {
        td_text header = td_input_window(&input);
        is_wal = header.size > JOURNAL_KIND_AT && header.data[JOURNAL_KIND_AT] == WRITE_AHEAD_LOG;
        if (input.bytes.unpacker) rc = unpack(database, &input, err);
    }
    td_input_close(&input);
    if (rc != SQLITE_OK) return rc;
    return connect_to(&database->db, database->unpacked ? database->unpacked : path, is_wal);
}

void td_database_close(td_database *database) {
    td_db_finalize(&database->db);
    /* Neither failure could be mended, and neither loses anything. */
    (void)sqlite3_close(database->db.handle);
    if (database->unpacked) (void)unlink(database->unpacked);
    sqlite3_free(database->unpacked);
}

int td_database_fault(int rc) {
    switch (rc) {
    case SQLITE_ERROR:
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return TD_DAMAGED;
    case SQLITE_BUSY:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return TD_UNREADABLE;
    default:
        return rc;
    }
}
