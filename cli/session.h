/* The command's connection, and its calls of SQL functions. Failures are printed here, and each
 * function returns an exit status. */
#ifndef TD_CLI_SESSION_H
#define TD_CLI_SESSION_H
#include "cli/arguments.h"

#include <sqlite3.h>

typedef struct td_session {
    sqlite3 *db;
    const char *path;
    bool is_writer;
    bool is_new;        /* the file did not exist */
    bool is_locked_out; /* the last call gave up waiting for another program's lock */
    /* Set by a command that repeats its call until a signal comes. Neither that nor a lock is a
     * failure then, and such a call has no result. */
    bool follows;
} td_session;

/* The last two take no path. A scratch database is a temporary file, which SQLite removes. */
typedef enum td_access { TD_READ, TD_WRITE, TD_NO_FILE, TD_SCRATCH } td_access;

/* The session must not move afterwards. From here on, SIGINT and SIGTERM interrupt the running
 * call. Close it whatever the result. */
int td_session_open(td_session *session, const char *path, td_access access);
/* Removes a file that was created and never written. */
void td_session_close(td_session *session);
bool td_was_signalled(void);
/* Runs one statement that gives no result. Its parameter, if it has one, is a database's `path`. */
int td_session_execute(td_session *session, const char *sql, const char *path);

/* Runs `sql`, whose parameters are the two words, the options as JSON, and a progress bar, as far
 * as it has them. `*result` gets its JSON, for the caller to delete. */
int td_session_call(td_session *session, const char *sql, const char *first, const char *second,
                    const cJSON *options, cJSON **result);

#endif
