/* A connection of trenddb's own, for files that the host has not opened. Attaching them to the
 * host's connection would not do, since they could not be detached while its statement runs.
 *
 * Work on such a connection runs on a thread. Meanwhile the calling thread watches the host, passes
 * on an interrupt and reports progress. The connection has SQLite's own functions only. */
#ifndef TD_CONNECTION_H
#define TD_CONNECTION_H
#include "loaders/base/db.h"
#include "loaders/base/progress.h"

#include <stdatomic.h>

/* It starts out zeroed, and must not move once it is open. */
typedef struct td_connection {
    td_db db;
    td_error err;
    td_progress progress; /* for the work to report to */
    _Atomic int64_t bytes_read, bytes_in_all;
    atomic_bool is_cancelled;
} td_connection;

typedef struct td_connection_task {
    td_connection *connection;
    int (*work)(td_db *db, void *context);
    void *context;
} td_connection_task;

enum { TD_MOST_CONNECTION_TASKS = 2 };

/* The file must exist. Call td_connection_close whatever the result. */
int td_connection_open(td_connection *connection, const char *path, td_error *err);
void td_connection_close(td_connection *connection);

/* Runs the tasks at the same time, each on another connection. A failure cancels the tasks after
 * it, so the error in `host->err` is the one that running them in turn would give. `progress` may
 * be NULL. */
int td_connection_run(const td_connection_task *tasks, size_t count, td_db *host,
                      const td_progress *progress);

#endif
