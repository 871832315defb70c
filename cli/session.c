#include "cli/session.h"

#include "cli/progress_bar.h"
#include "ext/trenddb.h"
#include "loaders/base/db_message.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A writer that waits locks new readers out, so one that can try again soon gives up. */
enum { BUSY_WAIT_MS = 30000, RETRY_WAIT_MS = 1000 };

static sqlite3 *_Atomic interruptible;
static volatile sig_atomic_t was_signalled;

static void on_signal(int number) {
    (void)number;
    sqlite3 *db = interruptible;
    was_signalled = 1;
    if (db) sqlite3_interrupt(db); /* it only sets a flag */
}

bool td_was_signalled(void) {
    return was_signalled;
}

/* A second signal ends the process at once; the journal then undoes the load. */
static bool catch_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    return sigemptyset(&action.sa_mask) == 0 && sigaction(SIGINT, &action, NULL) == 0 &&
           sigaction(SIGTERM, &action, NULL) == 0;
}

static int wait_for_lock(void *context, int tries) {
    enum { PAUSE_MS = 20 };
    td_session *session = context;
    if (was_signalled) return 0;
    if (tries < (session->follows ? RETRY_WAIT_MS : BUSY_WAIT_MS) / PAUSE_MS) {
        sqlite3_sleep(PAUSE_MS);
        return 1;
    }
    /* A write that has outgrown the cache would go on in memory, and wait again for each row. */
    session->is_locked_out = true;
    sqlite3_interrupt(session->db);
    return 0;
}

static int connect_to(td_session *session, const char *name, int flags) {
    int rc = sqlite3_auto_extension((void (*)(void))sqlite3_trenddb_init);
    if (rc == SQLITE_OK)
        rc = sqlite3_open_v2(name, &session->db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    if (rc == SQLITE_OK) rc = sqlite3_busy_handler(session->db, wait_for_lock, session);
    if (rc == SQLITE_OK) return TD_EXIT_DONE;
    int cause = rc == SQLITE_CANTOPEN ? sqlite3_system_errno(session->db) : 0;
    return td_complain(TD_EXIT_FAILED, "%s: cannot be opened: %s", name,
                       cause ? strerror(cause) : sqlite3_errmsg(session->db));
}

int td_session_open(td_session *session, const char *path, td_access access) {
    struct stat status;
    *session = (td_session){.path = path, .is_writer = access == TD_WRITE};
    bool has_path = access == TD_READ || access == TD_WRITE;
    if (has_path && !*path) return td_complain(TD_EXIT_USAGE, "the database has no name");
    if (has_path && stat(path, &status) != 0) {
        if (access == TD_READ) return td_complain(TD_EXIT_FAILED, "%s: %s", path, strerror(errno));
        session->is_new = true;
    } else if (has_path && S_ISDIR(status.st_mode)) {
        return td_complain(TD_EXIT_FAILED, "%s is a folder, where the database was expected", path);
    }

    /* A reader may have to undo a load that was killed, so it too asks for write access. */
    int flags = SQLITE_OPEN_READWRITE | (access == TD_WRITE ? SQLITE_OPEN_CREATE : 0);
    if (!has_path) path = access == TD_SCRATCH ? "" : ":memory:";
    int result = connect_to(session, path, flags);
    interruptible = session->db;
    if (result != TD_EXIT_DONE || catch_signals()) return result;
    return td_complain(TD_EXIT_FAILED, "cannot catch signals: %s", strerror(errno));
}

static bool is_empty_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_size == 0;
}

/* Another load may have opened the same new file. The lock shows that it is not writing yet. */
static void remove_if_unused(td_session *session) {
    const char *lock = "PRAGMA busy_timeout = 0; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE";
    if (sqlite3_exec(session->db, lock, NULL, NULL, NULL) == SQLITE_OK &&
        is_empty_file(session->path))
        (void)unlink(session->path); /* an empty file that stays does no harm */
}

/* SQLite empties the log when it closes a file, but not after an interrupt or beside a reader. */
static void empty_log(td_session *session) {
    int logged = 0;
    int copied = 0;
    /* A new statement clears the interrupt. This one also shows that the log can be opened, without
     * which SQLite 3.37 crashes in a checkpoint. If either call fails, the log stays valid. */
    const char *read = "PRAGMA busy_timeout = 0; PRAGMA main.schema_version";
    if (sqlite3_exec(session->db, read, NULL, NULL, NULL) != SQLITE_OK) return;
    (void)sqlite3_wal_checkpoint_v2(session->db, "main", SQLITE_CHECKPOINT_PASSIVE, &logged,
                                    &copied);
    if (copied < logged)
        td_complain(TD_EXIT_DONE,
                    "another program is still reading, so the latest changes are in %s-wal; "
                    "copy the two files together",
                    session->path);
}

void td_session_close(td_session *session) {
    interruptible = NULL;
    if (session->db && session->is_writer) empty_log(session);
    if (session->is_new && is_empty_file(session->path)) remove_if_unused(session);
    (void)sqlite3_close(session->db); /* every statement has been finalized */
}

/* SQLite goes on writing to a new file that someone has removed. */
static bool was_removed(const td_session *session) {
    int has_moved = 0;
    return session->path &&
           sqlite3_file_control(session->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved) ==
               SQLITE_OK &&
           has_moved;
}

/* `path` is the database at fault, or NULL for the session's own. */
static int explain_failure(td_session *session, int rc, const char *path) {
    if (was_signalled && session->follows) return TD_EXIT_DONE;
    if (was_signalled) return td_complain(TD_EXIT_FAILED, "interrupted");
    if (session->is_locked_out && session->follows) return TD_EXIT_DONE;
    if (session->is_locked_out)
        return td_complain(TD_EXIT_FAILED, "%s", sqlite3_errstr(SQLITE_BUSY));

    /* The name of the SQL function would mean nothing to the user of a command. */
    const char *message =
        rc == SQLITE_NOMEM ? sqlite3_errstr(rc) : td_db_message(session->db, path);
    const char *after_name = strstr(message, ": ");
    if (strncmp(message, "trend_", strlen("trend_")) == 0 && after_name) message = after_name + 2;
    return td_complain(rc == SQLITE_MISMATCH ? TD_EXIT_USAGE : TD_EXIT_FAILED, "%s", message);
}

static int bind_all(sqlite3_stmt *call, const char *const texts[3], td_progress *progress) {
    int count = sqlite3_bind_parameter_count(call);
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < count; i++)
        rc = i < 3 ? sqlite3_bind_text(call, i + 1, texts[i], -1, SQLITE_STATIC)
                   : sqlite3_bind_pointer(call, i + 1, progress, TD_PROGRESS_POINTER, NULL);
    return rc;
}

int td_session_execute(td_session *session, const char *sql, const char *path) {
    sqlite3_stmt *statement = NULL;
    int rc = sqlite3_prepare_v2(session->db, sql, -1, &statement, NULL);
    if (rc == SQLITE_OK) rc = bind_all(statement, (const char *[3]){path}, NULL);
    while (rc == SQLITE_OK || rc == SQLITE_ROW)
        rc = sqlite3_step(statement);
    int status = rc == SQLITE_DONE ? TD_EXIT_DONE : explain_failure(session, rc, path);
    (void)sqlite3_finalize(statement); /* it only repeats the result of the step */
    return status;
}

int td_session_call(td_session *session, const char *sql, const char *first, const char *second,
                    const cJSON *options, cJSON **result) {
    session->is_locked_out = false;
    char *json = cJSON_PrintUnformatted(options);
    td_progress_bar bar = td_progress_bar_make();
    td_progress progress = {td_progress_bar_draw, &bar};
    sqlite3_stmt *call = NULL;
    int rc = json ? sqlite3_prepare_v2(session->db, sql, -1, &call, NULL) : SQLITE_NOMEM;
    if (rc == SQLITE_OK) rc = bind_all(call, (const char *[]){first, second, json}, &progress);
    if (rc == SQLITE_OK) rc = was_signalled ? SQLITE_INTERRUPT : sqlite3_step(call);
    td_progress_bar_erase(&bar);

    int status = TD_EXIT_DONE;
    *result = NULL;
    if (rc != SQLITE_ROW)
        status = explain_failure(session, rc, NULL);
    else if (was_removed(session))
        status = td_complain(TD_EXIT_FAILED, "%s was removed while in use", session->path);
    else if (!(*result = cJSON_Parse((const char *)sqlite3_column_text(call, 0))))
        status = explain_failure(session, SQLITE_NOMEM, NULL);
    (void)sqlite3_finalize(call); /* it only repeats the result of the step */
    cJSON_free(json);
    return status;
}
