#include "loaders/formats/ascend/ascend_db.h"

#include "loaders/base/number.h"
#include "loaders/formats/ascend/ascend_db.sql.h"
#include "loaders/profile/group.h"
#include "loaders/read/database.h"

enum { MOST_COLUMNS = 24 };

/* `kind` applies to rows that do not give their own. */
static const struct {
    const char *sql;
    int64_t kind;
} queries[] = {
    {read_framework_sql, TD_OP},
    {read_launches_sql, TD_FLOW_START},
    {read_steps_sql, TD_STEP},
    {read_api_sql, TD_API},
    {read_tasks_sql, TD_OTHER},
    {read_collectives_sql, TD_COMM},
    {read_comm_tasks_sql, TD_COMM_TASK},
    {read_marks_sql, TD_MARK},
    {read_mark_copies_sql, TD_MARK_COPY},
    {read_memory_sql, TD_MEMORY},
    {read_allocations_sql, TD_ALLOCATION},
    {read_counters_sql, TD_COUNTER},
    {read_groups_sql, TD_GROUP_MEMBER},
};

typedef struct reader {
    td_profile *profile;
    td_db *db;
    sqlite3_stmt *row;
    td_text names[MOST_COLUMNS];
    const td_event_field *fields[MOST_COLUMNS]; /* NULL for the columns that `extras` takes */
    td_buffer group;
} reader;

typedef struct extras {
    td_text kind, process, thread;
    int64_t end;
} extras;

static int reject(const reader *file, int column, const char *expected) {
    return td_fail(file->db->err, TD_DAMAGED, "the %s of a record is not %s",
                   file->names[column].data, expected);
}

static int read_text(const reader *file, int column, td_text *text) {
    int rc = td_column_text(file->row, column, text);
    if (rc != SQLITE_OK || td_text_utf8_prefix(*text) == text->size) return rc;
    return reject(file, column, "UTF-8");
}

/* Some tables store their times as text. */
static int read_int(const reader *file, int column, int64_t *value) {
    td_text text;
    int rc = td_column_text(file->row, column, &text);
    if (rc != SQLITE_OK || !text.data || td_parse_scaled(text, 0, value)) return rc;
    return reject(file, column, "a number in range");
}

static int read_column(const reader *file, int column, td_event *event, extras *more) {
    const td_event_field *field = file->fields[column];
    td_text name = file->names[column];
    if (field && field->is_text) return read_text(file, column, td_event_text(event, field));
    if (field) return read_int(file, column, td_event_int(event, field));
    if (td_text_is(name, "end_ns")) return read_int(file, column, &more->end);
    if (td_text_is(name, "kind")) return read_text(file, column, &more->kind);
    if (td_text_is(name, "process")) return read_text(file, column, &more->process);
    if (td_text_is(name, "thread")) return read_text(file, column, &more->thread);
    if (sqlite3_column_type(file->row, column) != SQLITE_NULL)
        event->value = td_real_bits(sqlite3_column_double(file->row, column));
    return SQLITE_OK;
}

static int read_row(reader *file, int64_t kind) {
    td_event event = td_event_make(kind);
    extras more = {.end = TD_NO_INT};
    int rc = SQLITE_OK;
    for (int column = 0; rc == SQLITE_OK && column < sqlite3_column_count(file->row); column++)
        rc = read_column(file, column, &event, &more);
    if (rc == SQLITE_OK && more.process.data)
        rc = td_profile_lane(file->profile, more.process,
                             more.thread.data ? more.thread : td_text_of(""), &event.lane);
    if (more.kind.data) event.kind = td_event_kind_find(more.kind);
    event.group = td_group_hash(event.group, &file->group);
    if (file->group.failed) return SQLITE_NOMEM;

    if (event.start != TD_NO_INT && more.end >= event.start)
        event.dur = more.end - event.start;
    else if (rc == SQLITE_OK && event.kind < TD_EVENT_KINDS)
        rc =
            td_task_warn(file->profile->task, TD_WARN_UNFINISHED, TD_NO_OFFSET,
                         "the event %.*s is unfinished, and enters no total", TD_QUOTE(event.name));
    return rc == SQLITE_OK ? td_profile_add(file->profile, &event) : rc;
}

static int run_query(reader *file, const char *sql, int64_t kind) {
    int rc = td_db_query(file->db, sql, TD_EMPTY_TUPLE, &file->row);
    for (int column = 0; rc == SQLITE_ROW && column < sqlite3_column_count(file->row); column++) {
        file->names[column] = td_text_of(sqlite3_column_name(file->row, column));
        if (!file->names[column].data) return SQLITE_NOMEM;
        file->fields[column] = td_event_field_find(file->names[column]);
    }
    while (rc == SQLITE_ROW && (rc = read_row(file, kind)) == SQLITE_OK)
        rc = td_db_next(file->db, file->row);
    return td_done(rc);
}

static int add_view(td_db *db, sqlite3_stmt *wanted, td_buffer *script) {
    sqlite3_stmt *row = NULL;
    td_text table;
    td_text columns;
    td_text statement;
    int rc = td_column_text(wanted, 0, &table);
    if (rc == SQLITE_OK) rc = td_column_text(wanted, 1, &columns);
    if (rc == SQLITE_OK)
        rc = td_db_query(db, define_view_sql, TD_TUPLE(td_txt(table), td_txt(columns)), &row);
    if (rc == SQLITE_ROW && (rc = td_column_text(row, 0, &statement)) == SQLITE_OK) {
        td_buffer_add(script, statement);
        td_buffer_add_char(script, ';');
    }
    td_db_stop(row);
    return rc;
}

static int define_views(td_db *db) {
    td_buffer script = {0};
    sqlite3_stmt *wanted = NULL;
    int rc = td_db_query(db, wanted_columns_sql, TD_EMPTY_TUPLE, &wanted);
    while (rc == SQLITE_ROW && (rc = add_view(db, wanted, &script)) == SQLITE_OK)
        rc = td_db_next(db, wanted);
    if (rc == SQLITE_DONE)
        rc = td_buffer_string(&script) ? td_db_script(db, "%s%s", script.data, prepare_lookups_sql)
                                       : SQLITE_NOMEM;
    td_buffer_free(&script);
    return rc;
}

static int check_identity(td_db *db) {
    int64_t found;
    int rc = td_db_select_int(db, "SELECT 1 FROM sqlite_schema WHERE name = 'STRING_IDS'",
                              TD_EMPTY_TUPLE, &found);
    if (rc != SQLITE_OK || found == 1) return rc;
    return td_fail(db->err, TD_DAMAGED,
                   "it has no table STRING_IDS, so it is no export of a profiler");
}

int td_ascend_read_database(td_profile *profile, const char *path) {
    td_database database;
    reader file = {.profile = profile, .db = &database.db};
    int rc = td_database_open(&database, path, profile->task->meter, profile->task->err);
    if (rc == SQLITE_OK) rc = check_identity(file.db);
    if (rc == SQLITE_OK) rc = define_views(file.db);
    if (rc == SQLITE_OK && profile->rank == TD_NO_INT)
        rc = td_db_select_int(file.db, read_rank_sql, TD_EMPTY_TUPLE, &profile->rank);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(queries); i++)
        rc = run_query(&file, queries[i].sql, queries[i].kind);
    td_buffer_free(&file.group);
    td_database_close(&database);
    return td_database_fault(rc);
}
