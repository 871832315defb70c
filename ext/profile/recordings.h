/* Reads the profiles of a database one recording at a time: what one rank recorded in one go. Each
 * has the calls of its host and the tasks of its devices. */
#ifndef TD_RECORDINGS_H
#define TD_RECORDINGS_H
#include "ext/profile/activity.h"
#include "ext/profile/frames.h"
#include "loaders/profile/event.h"
#include "loaders/store/reading.h"

/* The memory that each sorter or spool of a walk may take. No walk has more than six at a time. */
enum { TD_WALK_BUDGET = 24 << 20 };

/* What the events of one name have in common. */
typedef struct td_event_type {
    const char *name;
    int64_t kind; /* an enum td_event_kind */
    bool is_host;
    td_activity activity;
    td_frame frame; /* if it is a Python frame */
} td_event_type;

typedef struct td_host_thread {
    const char *name;
    size_t number; /* from 0, within the recording */
    bool has_steps;
} td_host_thread;

/* The end of a call that never ended. */
#define TD_NEVER INT64_MAX

typedef struct td_host_event {
    int64_t id, step, start, end;
    const td_event_type *type;
    const td_host_thread *thread;
} td_host_event;

/* How much of the time from `start` to `end` the event takes. The two must meet. */
static inline int64_t td_overlap_ns(const td_host_event *event, int64_t start, int64_t end) {
    return (event->end < end ? event->end : end) - (event->start > start ? event->start : start);
}

/* A kernel, collective or copy. The last four may be TD_NO_INT. */
typedef struct td_device_task {
    int64_t id, step, start, end;
    int64_t kind;
    int64_t device, stream;
    int64_t launcher_id; /* the operator that launched it */
    int64_t link;        /* see td_launch_link */
} td_device_task;

/* It starts out zeroed. Types and threads last until the next recording. */
typedef struct td_recordings {
    td_db *db;
    const td_scope *scope;
    int64_t rank, first_id, last_id; /* of the current one */
    sqlite3_stmt *list;
    td_map types, lanes, threads;
} td_recordings;

/* `db` must read the whole of the scope's schema (td_reading_begin), because a step's calls and
 * gaps depend on the steps around it. So the caller applies `scope->steps` to its results. */
static inline td_recordings td_recordings_make(td_db *db, const td_scope *scope) {
    return (td_recordings){.db = db, .scope = scope};
}

/* Moves to the next recording of the scope's ranks: SQLITE_ROW or SQLITE_DONE. */
int td_recordings_next(td_recordings *recordings);
void td_recordings_free(td_recordings *recordings);

/* `args` is JSON or TD_NO_TEXT, and is valid during the call. Events come in the order of ids. */
typedef int td_host_visitor(void *context, const td_host_event *event, td_text args);
int td_each_host_event(td_recordings *recordings, td_host_visitor *visit, void *context);
/* SQLITE_ROW, or SQLITE_DONE if there is no such event on the host. */
int td_find_host_event(td_recordings *recordings, int64_t id, td_host_event *event);

typedef int td_device_visitor(void *context, const td_device_task *task);
int td_each_device_task(td_recordings *recordings, td_device_visitor *visit, void *context);

/* The number that a task shares with the runtime call that launched it, or TD_NO_INT. */
int64_t td_launch_link(td_text args);

#endif
