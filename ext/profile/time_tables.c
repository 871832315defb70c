/* trend_calls and trend_idle: the walks of calls.h and idle.h as tables. */
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "ext/profile/calls.h"
#include "ext/profile/idle.h"
#include "ext/profile/time_tables.sql.h"

typedef struct request {
    td_db db;
    td_scope scope;
    cJSON *document;
} request;

static int begin(request *self, sqlite3 *handle, sqlite3_value *options, td_error *err) {
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(request, scope)};
    self->db = (td_db){.handle = handle, .err = err};
    int rc = td_read_options(options, settings, TD_COUNT(settings), self, &self->document, err);
    return rc == SQLITE_OK ? td_reading_begin(&self->db, self->scope.schema) : rc;
}

static void end(request *self) {
    td_db_finalize(&self->db);
    td_scope_free(&self->scope);
    cJSON_Delete(self->document);
}

static td_field module_name(td_origin origin) {
    return td_str(origin.module ? origin.module->name : NULL);
}

typedef struct calls_cursor {
    request request;
    td_calls calls;
    td_host_call *call;
} calls_cursor;

/* clang-format off */
enum {
    CALL_RANK, CALL_STEP, CALL_ID, CALL_PARENT_ID, CALL_DEPTH, CALL_KIND, CALL_NAME, CALL_MODULE,
    CALL_SOURCE, CALL_DUR, CALL_SELF, CALL_DEVICE, CALL_SELF_DEVICE, CALL_START, CALL_THREAD,
    CALL_MODULE_PATH, CALL_IS_BACKWARD, CALL_COLUMNS
};
/* clang-format on */

static int next_call(void *state) {
    calls_cursor *self = state;
    return td_calls_next(&self->calls, &self->call);
}

static int start_calls(void *state, const td_table_function *function, sqlite3 *handle,
                       sqlite3_value **arguments, td_error *err) {
    (void)function;
    calls_cursor *self = state;
    int rc = begin(&self->request, handle, arguments[0], err);
    if (rc != SQLITE_OK) return rc;
    self->calls = td_calls_make(&self->request.db, &self->request.scope);
    return next_call(self);
}

/* There are as many rows as events, so only the field that is asked for is made. */
static td_field call_field(const calls_cursor *self, int column) {
    td_host_call *call = self->call;
    const td_host_event *event = &call->event;
    switch (column) {
    case CALL_RANK:
        return td_int(self->calls.recordings.rank);
    case CALL_STEP:
        return td_int(event->step);
    case CALL_ID:
        return td_int(event->id);
    case CALL_PARENT_ID:
        return td_int(call->depth > 0 ? td_caller_of(call)->event.id : TD_NO_INT);
    case CALL_DEPTH:
        return td_int((int64_t)call->depth);
    case CALL_KIND:
        return td_str(td_event_kind_name(event->type->kind));
    case CALL_NAME:
        return td_str(event->type->name);
    case CALL_MODULE:
        return module_name(call->origin);
    case CALL_SOURCE:
        return td_str(call->origin.source);
    case CALL_DUR:
        return td_int(event->end == TD_NEVER ? TD_NO_INT : event->end - event->start);
    case CALL_SELF:
        return td_int(td_self_ns(call));
    case CALL_DEVICE:
        return td_int(call->device_ns);
    case CALL_SELF_DEVICE:
        return td_int(call->self_device_ns);
    case CALL_START:
        return td_int(event->start);
    case CALL_THREAD:
        return td_str(event->thread->name);
    case CALL_IS_BACKWARD:
        return td_int(call->is_backward);
    default:
        return td_int(TD_NO_INT);
    }
}

static void call_column(void *state, sqlite3_context *context, int column) {
    const calls_cursor *self = state;
    if (column == CALL_MODULE_PATH && self->call->origin.module) {
        td_buffer path = {0};
        td_module_write_path(self->call->origin.module, &path);
        td_result_buffer(context, &path);
    } else {
        td_result_field(context, call_field(self, column));
    }
}

static void stop_calls(void *state) {
    calls_cursor *self = state;
    td_calls_free(&self->calls);
    end(&self->request);
}

enum { IDLE_COLUMNS = 15 };

typedef struct idle_cursor {
    request request;
    td_idle idle;
    td_field fields[IDLE_COLUMNS];
} idle_cursor;

static int next_gap(void *state) {
    idle_cursor *self = state;
    td_idle_gap row;
    int rc = td_idle_next(&self->idle, &row);
    if (rc != SQLITE_ROW) return rc;
    const td_device_task *next = &row.gap.next;
    const td_event_type *blamed = row.blamed.type;
    const td_field fields[] = {
        td_int(self->idle.recordings.rank),
        td_int(next->step),
        td_int(next->device),
        td_int(row.gap.start),
        td_int(next->start - row.gap.start),
        td_str(row.cause),
        td_str(blamed ? blamed->name : NULL),
        td_str(row.op),
        module_name(row.origin),
        td_str(row.origin.source),
        td_int(row.waiting_ns),
        td_int(row.gap.busy_ns),
        td_int(blamed ? row.blamed.id : TD_NO_INT),
        td_int(next->id),
        td_int(next->end - next->start),
    };
    _Static_assert(TD_COUNT(fields) == IDLE_COLUMNS, "one field for each column");
    memcpy(self->fields, fields, sizeof fields);
    return SQLITE_ROW;
}

static int start_idle(void *state, const td_table_function *function, sqlite3 *handle,
                      sqlite3_value **arguments, td_error *err) {
    (void)function;
    idle_cursor *self = state;
    int rc = begin(&self->request, handle, arguments[0], err);
    if (rc != SQLITE_OK) return rc;
    self->idle = td_idle_make(&self->request.db, &self->request.scope);
    return next_gap(self);
}

static void idle_column(void *state, sqlite3_context *context, int column) {
    td_result_field(context, ((const idle_cursor *)state)->fields[column]);
}

static void stop_idle(void *state) {
    idle_cursor *self = state;
    td_idle_free(&self->idle);
    end(&self->request);
}

static const td_table_function calls_table = {
    .name = "trend_calls",
    .declaration = calls_columns_sql,
    .columns = CALL_COLUMNS,
    .most_arguments = 1,
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(calls_cursor),
    .start = start_calls,
    .next = next_call,
    .column = call_column,
    .stop = stop_calls,
};

static const td_table_function idle_table = {
    .name = "trend_idle",
    .declaration = idle_columns_sql,
    .columns = IDLE_COLUMNS,
    .most_arguments = 1,
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(idle_cursor),
    .start = start_idle,
    .next = next_gap,
    .column = idle_column,
    .stop = stop_idle,
};

int td_register_time_tables(sqlite3 *db, td_error *err) {
    int rc = td_register_table_function(db, &calls_table, err);
    return rc == SQLITE_OK ? td_register_table_function(db, &idle_table, err) : rc;
}
