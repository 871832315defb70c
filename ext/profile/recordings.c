#include "ext/profile/recordings.h"

#include "ext/profile/args.h"
#include "ext/profile/recordings.sql.h"

/* Ranks share their types, so these are kept for the next recording unless they take more. */
enum { MOST_TYPE_BYTES = 16 << 20 };

int td_recordings_next(td_recordings *recordings) {
    td_map_free(&recordings->lanes);
    td_map_free(&recordings->threads);
    if (td_map_bytes(&recordings->types) > MOST_TYPE_BYTES) td_map_free(&recordings->types);
    do {
        int rc = recordings->list ? td_db_next(recordings->db, recordings->list)
                                  : td_db_query(recordings->db, list_recordings_sql, TD_EMPTY_TUPLE,
                                                &recordings->list);
        if (rc != SQLITE_ROW) return rc;
        recordings->rank = td_column_int(recordings->list, 0);
    } while (!td_ranges_contain(&recordings->scope->ranks, recordings->rank));
    recordings->first_id = td_column_int(recordings->list, 1);
    recordings->last_id = td_column_int(recordings->list, 2);
    return SQLITE_ROW;
}

void td_recordings_free(td_recordings *recordings) {
    td_map_free(&recordings->types);
    td_map_free(&recordings->lanes);
    td_map_free(&recordings->threads);
}

/* Starts the query for a row that another row refers to. */
static int look_up(td_db *db, const char *sql, int64_t id, sqlite3_stmt **row) {
    int rc = td_db_query(db, sql, TD_TUPLE(td_int(id)), row);
    if (rc != SQLITE_DONE) return rc == SQLITE_ROW ? SQLITE_OK : rc;
    return td_fail(db->err, SQLITE_CORRUPT,
                   "an event has the type or lane %lld, which is not listed", (long long)id);
}

static int describe_type(td_arena *texts, sqlite3_stmt *row, td_event_type *type) {
    enum { NAME, KIND, IS_HOST };
    td_text name, kind;
    int rc = td_column_text(row, NAME, &name);
    if (rc == SQLITE_OK) rc = td_column_text(row, KIND, &kind);
    if (rc != SQLITE_OK) return rc;
    type->kind = td_event_kind_find(kind);
    type->is_host = td_column_int(row, IS_HOST) == 1;
    if (!type->is_host) return SQLITE_OK;
    type->name = td_arena_copy(texts, name);
    if (!type->name) return SQLITE_NOMEM;
    type->activity = td_activity_of(type->name);
    return type->kind == TD_PYTHON ? td_frame_read(name, texts, &type->frame) : SQLITE_OK;
}

static int find_type(td_recordings *recordings, int64_t id, const td_event_type **found) {
    *found = td_map_find(&recordings->types, TD_KEY(id));
    if (*found) return SQLITE_OK;
    td_event_type *type = td_map_put(&recordings->types, TD_KEY(id), sizeof *type);
    if (!type) return SQLITE_NOMEM;
    *found = type;
    sqlite3_stmt *row = NULL;
    int rc = look_up(recordings->db, event_type_sql, id, &row);
    if (rc != SQLITE_OK) return rc;
    rc = describe_type(&recordings->types.arena, row, type);
    td_db_stop(row);
    return rc;
}

static int add_thread(td_recordings *recordings, sqlite3_stmt *row, td_host_thread **found) {
    td_text key, name;
    int rc = td_column_text(row, 0, &key);
    if (rc == SQLITE_OK) rc = td_column_text(row, 1, &name);
    if (rc != SQLITE_OK) return rc;
    td_host_thread *thread = *found = td_map_put(&recordings->threads, key, sizeof *thread);
    if (!thread) return SQLITE_NOMEM;
    if (thread->name) return SQLITE_OK;
    thread->number = recordings->threads.count - 1;
    thread->name = td_arena_copy(&recordings->threads.arena, name);
    return thread->name ? SQLITE_OK : SQLITE_NOMEM;
}

static int find_thread(td_recordings *recordings, int64_t lane_id, td_host_thread **found) {
    td_host_thread **thread =
        td_map_put(&recordings->lanes, TD_KEY(lane_id), sizeof(td_host_thread *));
    if (!thread) return SQLITE_NOMEM;
    int rc = SQLITE_OK;
    if (!*thread) {
        sqlite3_stmt *row = NULL;
        rc = look_up(recordings->db, lane_thread_sql, lane_id, &row);
        if (rc != SQLITE_OK) return rc;
        rc = add_thread(recordings, row, thread);
        td_db_stop(row);
    }
    *found = *thread;
    return rc;
}

/* Reading text as a blob spares SQLite a copy. */
static int column_args(td_db *db, sqlite3_stmt *row, int column, td_text *args) {
    args->data = sqlite3_column_blob(row, column);
    args->size = (size_t)sqlite3_column_bytes(row, column);
    return !args->data && sqlite3_errcode(db->handle) == SQLITE_NOMEM ? SQLITE_NOMEM : SQLITE_OK;
}

enum { EVENT_TYPE, EVENT_ID, EVENT_STEP, EVENT_LANE, EVENT_START, EVENT_DUR, EVENT_ARGS };

/* SQLITE_ROW, or SQLITE_DONE if the row is no event of the host. */
static int read_host_event(td_recordings *recordings, sqlite3_stmt *row, td_host_event *event) {
    int rc = find_type(recordings, sqlite3_column_int64(row, EVENT_TYPE), &event->type);
    if (rc != SQLITE_OK) return rc;
    if (!event->type->is_host) return SQLITE_DONE;
    td_host_thread *thread = NULL;
    rc = find_thread(recordings, sqlite3_column_int64(row, EVENT_LANE), &thread);
    if (rc != SQLITE_OK) return rc;
    thread->has_steps |= event->type->kind == TD_STEP;
    event->thread = thread;
    event->id = sqlite3_column_int64(row, EVENT_ID);
    event->step = sqlite3_column_int64(row, EVENT_STEP);
    event->start = sqlite3_column_int64(row, EVENT_START);

    int64_t dur = sqlite3_column_int64(row, EVENT_DUR);
    bool is_unfinished = dur == 0 && event->type->kind != TD_MARK && /* that is an instant */
                         sqlite3_column_type(row, EVENT_DUR) == SQLITE_NULL;
    event->end = is_unfinished ? TD_NEVER : event->start + (dur > 0 ? dur : 0);
    return SQLITE_ROW;
}

static int query_recording(td_recordings *recordings, const char *sql, sqlite3_stmt **row) {
    return td_db_query(recordings->db, sql,
                       TD_TUPLE(td_int(recordings->first_id), td_int(recordings->last_id),
                                td_int(recordings->rank)),
                       row);
}

int td_each_host_event(td_recordings *recordings, td_host_visitor *visit, void *context) {
    sqlite3_stmt *row = NULL;
    int rc = query_recording(recordings, recording_events_sql, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(recordings->db, row)) {
        td_host_event event;
        td_text args = TD_NO_TEXT;
        rc = read_host_event(recordings, row, &event);
        if (rc == SQLITE_DONE) continue;
        if (rc == SQLITE_ROW) rc = column_args(recordings->db, row, EVENT_ARGS, &args);
        if (rc == SQLITE_OK) rc = visit(context, &event, args);
        if (rc != SQLITE_OK) return rc;
    }
    return td_done(rc);
}

int td_find_host_event(td_recordings *recordings, int64_t id, td_host_event *event) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(recordings->db, event_by_id_sql, TD_TUPLE(td_int(id)), &row);
    if (rc != SQLITE_ROW) return rc;
    rc = read_host_event(recordings, row, event);
    td_db_stop(row);
    return rc;
}

int64_t td_launch_link(td_text args) {
    int64_t link = td_args_count(args, TD_ARG("correlation"));
    return link != TD_NO_INT ? link : td_args_count(args, TD_ARG("connection_id"));
}

static int visit_task(td_recordings *recordings, sqlite3_stmt *row, td_device_visitor *visit,
                      void *context) {
    enum { ID, TYPE, STEP, START, DUR, ARGS, LAUNCHER, STREAM, DEVICE };
    const td_event_type *type = NULL;
    td_text args = TD_NO_TEXT;
    int rc = find_type(recordings, sqlite3_column_int64(row, TYPE), &type);
    if (rc == SQLITE_OK) rc = column_args(recordings->db, row, ARGS, &args);
    if (rc != SQLITE_OK || type->is_host) return rc;
    td_device_task task = {
        .id = sqlite3_column_int64(row, ID),
        .step = sqlite3_column_int64(row, STEP),
        .start = sqlite3_column_int64(row, START),
        .kind = type->kind,
        .device = td_column_int(row, DEVICE),
        .stream = td_column_int(row, STREAM),
        .launcher_id = td_column_int(row, LAUNCHER),
        .link = td_launch_link(args),
    };
    task.end = task.start + sqlite3_column_int64(row, DUR);
    return visit(context, &task);
}

int td_each_device_task(td_recordings *recordings, td_device_visitor *visit, void *context) {
    sqlite3_stmt *row = NULL;
    int rc = query_recording(recordings, recording_tasks_sql, &row);
    while (rc == SQLITE_ROW) {
        rc = visit_task(recordings, row, visit, context);
        if (rc == SQLITE_OK) rc = td_db_next(recordings->db, row);
    }
    return td_done(rc);
}
