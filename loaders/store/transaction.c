#include "loaders/store/transaction.h"

#include "loaders/store/schema.h"

enum { PAGE_BYTES = 8192, CACHE_KB = 16384 };

/* The page size can only be chosen before the first write. */
static int prepare_file(td_db *db) {
    int64_t version;
    int rc = td_schema_version(db, &version);
    if (rc != SQLITE_OK || version > 0 || !sqlite3_get_autocommit(db->handle)) return rc;
    return td_db_script(db, "PRAGMA main.page_size = %d", PAGE_BYTES);
}

/* Runs a journal_mode pragma and tells whether the mode is then `mode`. */
static int has_journal_mode(td_db *db, const char *pragma, const char *mode, bool *has_mode) {
    sqlite3_stmt *row = NULL;
    td_text found = TD_NO_TEXT;
    int rc = td_db_query(db, pragma, TD_EMPTY_TUPLE, &row);
    if (rc == SQLITE_ROW) rc = td_column_text(row, 0, &found);
    *has_mode = td_text_is(found, mode);
    td_db_stop(row);
    return td_done(rc);
}

/* A write that changes nothing. SQLite waits for the lock only if it has read nothing yet. */
static int await_write_lock(td_db *db) {
    return td_db_script(db, "PRAGMA main.incremental_vacuum(1)");
}

/* The pragma reads first, so it does not wait for another writer by itself. */
static int switch_to_wal(td_db *db, bool *is_wal) {
    const char *pragma = "PRAGMA main.journal_mode = WAL";
    int rc = has_journal_mode(db, pragma, "wal", is_wal);
    if (rc != SQLITE_BUSY) return rc;
    rc = await_write_lock(db);
    return rc == SQLITE_OK ? has_journal_mode(db, pragma, "wal", is_wal) : rc;
}

int td_use_wal(td_db *db, bool *has_switched) {
    bool was_wal = false;
    bool is_wal = false;
    int rc = prepare_file(db);
    if (rc == SQLITE_OK) rc = has_journal_mode(db, "PRAGMA main.journal_mode", "wal", &was_wal);
    if (rc == SQLITE_OK) rc = switch_to_wal(db, &is_wal);
    *has_switched = is_wal && !was_wal;
    if (rc != SQLITE_OK || is_wal) return rc;
    return td_fail(db->err, SQLITE_ERROR, "option wal: this database cannot switch to that mode");
}

void td_leave_wal(td_db *db) {
    /* If this fails, the file merely stays in the mode that was asked for. */
    (void)sqlite3_exec(db->handle, "PRAGMA main.journal_mode = DELETE", NULL, NULL, NULL);
}

void td_checkpoint_wal(td_db *db) {
    /* What a reader or a failure keeps in the log is safe there, and is moved the next time. */
    (void)sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

static int require_journal(td_db *db) {
    bool is_off = false;
    int rc = has_journal_mode(db, "PRAGMA main.journal_mode", "off", &is_off);
    if (rc != SQLITE_OK || !is_off) return rc;
    return td_fail(
        db->err, SQLITE_ERROR,
        "journal_mode is off, so a failure could not be undone; set it to delete or wal");
}

/* A pending interrupt stops ROLLBACK too, and would leave half a load in an open transaction.
 * But SQLite rolls back by itself when a write is interrupted, and opening a blob for writing is
 * the one write that gets that far without parsing SQL. */
static void force_rollback(sqlite3 *handle) {
    sqlite3_blob *blob = NULL;
    sqlite3_interrupt(handle);
    (void)sqlite3_blob_open(handle, "main", "sqlite_master", "sql", -1, 1, &blob);
    (void)sqlite3_blob_close(blob);
}

static void undo(sqlite3 *handle, bool is_outermost) {
    if (sqlite3_get_autocommit(handle)) return; /* the failure has rolled back already */
    /* Releasing the outermost savepoint is a commit, which a reader could block. */
    const char *sql = is_outermost ? "ROLLBACK" : "ROLLBACK TO trenddb; RELEASE trenddb";
    if (sqlite3_exec(handle, sql, NULL, NULL, NULL) != SQLITE_OK && !sqlite3_get_autocommit(handle))
        force_rollback(handle);
}

/* Once SQLite has run out of memory inside a function, it prepares nothing more there, not even
 * ROLLBACK. But it rolls back by itself when a query that was under way then ends. This is such a
 * query, and it locks no file. */
static int start_sentinel(td_db *db, sqlite3_stmt **sentinel) {
    int rc = sqlite3_prepare_v2(db->handle, "PRAGMA temp.schema_version", -1, sentinel, NULL);
    if (rc == SQLITE_OK) rc = sqlite3_step(*sentinel);
    return rc == SQLITE_ROW ? SQLITE_OK : td_db_check(db, rc);
}

static int work_with_large_cache(td_db *db, td_work *work, void *context) {
    int64_t host_cache = TD_NO_INT;
    int rc = td_db_select_int(db, "PRAGMA main.cache_size", TD_EMPTY_TUPLE, &host_cache);
    if (rc != SQLITE_OK) return rc;
    rc = td_db_script(db, "PRAGMA main.cache_size = -%d", CACHE_KB);
    if (rc == SQLITE_OK) rc = work(db, context);
    td_db_finalize(db);

    /* If this fails after the work has, the host merely keeps a larger cache. */
    td_error ignored;
    td_db quiet = {.handle = db->handle, .err = &ignored};
    int restored = td_db_script(rc == SQLITE_OK ? db : &quiet, "PRAGMA main.cache_size = %lld",
                                (long long)host_cache);
    return rc == SQLITE_OK ? restored : rc;
}

/* The commit comes last, so that no failure is ever reported for changes that were kept. */
static int run_in_savepoint(td_db *db, td_work *work, void *context) {
    bool is_outermost = sqlite3_get_autocommit(db->handle);
    int rc = td_db_script(db, "SAVEPOINT trenddb");
    bool may_be_open = rc == SQLITE_OK || is_outermost; /* an interrupt can come after the effect */
    if (rc == SQLITE_BUSY)
        rc = td_fail(db->err, rc,
                     "cannot run inside a statement that writes; call it from a plain SELECT");

    if (rc == SQLITE_OK) rc = await_write_lock(db);
    if (rc == SQLITE_OK) rc = work_with_large_cache(db, work, context);
    if (rc == SQLITE_OK) rc = td_db_script(db, "RELEASE trenddb");
    if (rc != SQLITE_OK && may_be_open) undo(db->handle, is_outermost);
    return rc;
}

int td_atomically(td_db *db, td_work *work, void *context) {
    sqlite3_stmt *sentinel = NULL;
    sqlite3_int64 host_rowid = sqlite3_last_insert_rowid(db->handle);
    int rc = prepare_file(db);
    if (rc == SQLITE_OK) rc = require_journal(db);
    if (rc == SQLITE_OK) rc = start_sentinel(db, &sentinel);
    if (rc == SQLITE_OK) rc = run_in_savepoint(db, work, context);
    (void)sqlite3_finalize(sentinel); /* it can only repeat a failure that is known */
    td_db_finalize(db);
    /* SQLite's own checkpoint came at the commit, and failed because the sentinel was open. */
    if (rc == SQLITE_OK) td_checkpoint_wal(db);
    sqlite3_set_last_insert_rowid(db->handle, host_rowid);
    return rc;
}
