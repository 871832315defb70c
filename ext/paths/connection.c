#include "ext/paths/connection.h"

#include "loaders/base/thread.h"

enum { BUSY_WAIT_MS = 30000, BUSY_PAUSE_MS = 20 };

static int wait_for_lock(void *context, int tries) {
    const td_connection *connection = context;
    if (connection->is_cancelled || tries >= BUSY_WAIT_MS / BUSY_PAUSE_MS) return 0;
    sqlite3_sleep(BUSY_PAUSE_MS);
    return 1;
}

static void note_progress(void *context, int64_t bytes_read, int64_t bytes_in_all) {
    td_connection *connection = context;
    connection->bytes_read = bytes_read;
    connection->bytes_in_all = bytes_in_all;
}

int td_connection_open(td_connection *connection, const char *path, td_error *err) {
    td_db *db = &connection->db;
    db->err = &connection->err;
    connection->progress = (td_progress){note_progress, connection};
    /* A reader may have to undo a load that was killed, so it too asks for write access. */
    int rc = sqlite3_open_v2(path, &db->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (rc == SQLITE_OK) rc = sqlite3_busy_handler(db->handle, wait_for_lock, connection);
    if (rc == SQLITE_OK) return rc;
    return td_fail(err, rc, "%s: cannot be opened: %s", path, sqlite3_errstr(rc));
}

void td_connection_close(td_connection *connection) {
    td_db_finalize(&connection->db);
    (void)sqlite3_close(connection->db.handle); /* every statement has been finalized */
    connection->db.handle = NULL;
}

typedef struct task_group {
    const td_connection_task *tasks;
    size_t count;
    atomic_size_t next;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t task_finished;
    size_t finished;
    size_t first_failed; /* or `count` */
    int rc;              /* of that task */
} task_group;

/* SQLite forgets an interrupt when no statement is running, so one stays open during the work. */
static int run_task(const td_connection_task *task) {
    td_db *db = &task->connection->db;
    sqlite3_stmt *kept_open = NULL;
    int rc = sqlite3_prepare_v2(db->handle, "SELECT 1", -1, &kept_open, NULL);
    if (rc == SQLITE_OK) rc = sqlite3_step(kept_open);
    rc = rc == SQLITE_ROW ? task->work(db, task->context) : td_db_check(db, rc);
    td_db_finalize(db);
    (void)sqlite3_finalize(kept_open); /* it can only repeat a failure that is known */
    return rc;
}

static void *take_tasks(void *context) {
    task_group *group = context;
    for (size_t i = group->next++; i < group->count; i = group->next++) {
        int rc = run_task(&group->tasks[i]);
        pthread_mutex_lock(&group->lock);
        if (rc != SQLITE_OK && i < group->first_failed) {
            group->first_failed = i;
            group->rc = rc;
        }
        group->finished++;
        pthread_cond_signal(&group->task_finished);
        pthread_mutex_unlock(&group->lock);
    }
    return NULL;
}

static void cancel_from(const task_group *group, size_t first) {
    for (size_t i = first; i < group->count; i++) {
        group->tasks[i].connection->is_cancelled = true;
        sqlite3_interrupt(group->tasks[i].connection->db.handle);
    }
}

static void report_progress(const task_group *group, const td_progress *progress) {
    int64_t bytes_read = 0, bytes_in_all = 0;
    for (size_t i = 0; i < group->count; i++) {
        bytes_read += group->tasks[i].connection->bytes_read;
        bytes_in_all += group->tasks[i].connection->bytes_in_all;
    }
    if (bytes_in_all > 0) progress->report(progress->context, bytes_read, bytes_in_all);
}

/* Before 3.41, SQLite tells of an interrupt only by failing a statement. */
static int check_interrupt(td_db *host) {
    return td_db_execute(host, "SELECT 1", TD_EMPTY_TUPLE);
}

/* Waits for all tasks, and returns the host's failure if it had one. */
static int watch(task_group *group, td_db *host, const td_progress *progress) {
    int rc = SQLITE_OK;
    pthread_mutex_lock(&group->lock);
    while (group->finished < group->count) {
        td_wait_briefly(&group->task_finished, &group->lock);
        if (rc == SQLITE_OK) rc = check_interrupt(host);
        cancel_from(group, rc == SQLITE_OK ? group->first_failed : 0);
        if (progress) report_progress(group, progress);
    }
    pthread_mutex_unlock(&group->lock);
    return rc;
}

int td_connection_run(const td_connection_task *tasks, size_t count, td_db *host,
                      const td_progress *progress) {
    int rc = check_interrupt(host);
    if (rc != SQLITE_OK || count == 0) return rc;

    task_group group = {tasks, count, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .task_finished = PTHREAD_COND_INITIALIZER, .first_failed = count};
    pthread_t threads[TD_MOST_CONNECTION_TASKS];
    size_t wanted = count < TD_COUNT(threads) ? count : TD_COUNT(threads);
    size_t started = td_threads_start(threads, wanted, take_tasks, &group);
    rc = started > 0 ? watch(&group, host, progress)
                     : td_fail(host->err, SQLITE_ERROR, "cannot start a thread");
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    pthread_cond_destroy(&group.task_finished);
    pthread_mutex_destroy(&group.lock);

    if (rc != SQLITE_OK || group.first_failed == count) return rc;
    *host->err = tasks[group.first_failed].connection->err;
    return group.rc;
}
