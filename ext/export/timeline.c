/* `export timeline`: one Chrome trace of all ranks, for Perfetto and its like. Times count from
 * baseTimeNanoseconds, since a viewer's doubles could not hold Unix times to the nanosecond. */
#include "ext/export/exporter.h"
#include "ext/export/text_file.h"
#include "ext/export/timeline.sql.h"
#include "loaders/read/json/json_write.h"
#include "loaders/records/options.h"

enum { PROCESS, PID, THREAD, LANE, NAME, CATEGORY, START, DURATION, ARGS, RANK, STEP };

typedef struct timeline {
    td_ranges ranks, steps;
    td_db *db;
    td_text_file file;
    int64_t base, events;
    bool has_written;
    td_map processes, threads; /* to their numbers in the file */
    td_buffer key;
} timeline;

static void write_microseconds(td_buffer *out, const char *key, int64_t ns) {
    char fraction[8];
    td_json_write_int_member(out, key, ns / 1000);
    td_buffer_add_string(out,
                         sqlite3_snprintf(sizeof fraction, fraction, ".%03d", (int)(ns % 1000)));
}

static void begin_event(timeline *self, const char *phase, int64_t pid, int64_t tid) {
    td_buffer *out = &self->file.text;
    td_buffer_add_string(out, self->has_written ? ",\n{" : "\n{");
    self->has_written = true;
    td_json_write_string_member(out, "ph", phase);
    td_json_write_int_member(out, "pid", pid);
    td_json_write_int_member(out, "tid", tid);
}

static int write_member(td_buffer *out, const char *key, sqlite3_stmt *row, int column) {
    if (!key) return SQLITE_NOMEM;
    if (sqlite3_column_type(row, column) == SQLITE_NULL) return SQLITE_OK;
    td_json_write_key(out, td_text_of(key));
    return td_write_column(out, row, column);
}

/* Viewers show the name with its rank; a load takes the plain one. */
static int name_process(timeline *self, sqlite3_stmt *row, td_text name, int64_t pid) {
    td_buffer *out = &self->file.text;
    char *shown = sqlite3_mprintf("rank %lld: %s", (long long)td_column_int(row, RANK), name.data);
    if (!shown) return SQLITE_NOMEM;
    begin_event(self, "M", pid, 0);
    td_buffer_add_string(out, ",\"name\":\"process_name\",\"args\":{");
    td_json_write_string_member(out, "name", shown);
    sqlite3_free(shown);
    td_buffer_add_string(out, "},\"trenddb\":{");
    int rc = write_member(out, "name", row, PROCESS);
    td_buffer_add_string(out, "}}");
    return rc;
}

static int find_process(timeline *self, sqlite3_stmt *row, int64_t *pid) {
    td_text name;
    td_text id;
    int rc = td_column_text(row, PROCESS, &name);
    if (rc == SQLITE_OK) rc = td_column_text(row, PID, &id);
    if (rc != SQLITE_OK) return rc;
    td_tuple_pack(&self->key, TD_TUPLE(td_int(td_column_int(row, RANK)), td_txt(name), td_txt(id)));
    int64_t *number = td_map_put(&self->processes, td_buffer_text(&self->key), sizeof *number);
    if (!number || self->key.failed) return SQLITE_NOMEM;
    if (*number == 0) rc = name_process(self, row, name, *number = (int64_t)self->processes.count);
    *pid = *number;
    return rc;
}

static int name_thread(timeline *self, sqlite3_stmt *row, int64_t pid, int64_t tid) {
    int64_t key[] = {pid, tid};
    if (td_map_find(&self->threads, TD_KEY(key))) return SQLITE_OK;
    if (!td_map_put(&self->threads, TD_KEY(key), 0)) return SQLITE_NOMEM;
    begin_event(self, "M", pid, tid);
    td_buffer_add_string(&self->file.text, ",\"name\":\"thread_name\",\"args\":{");
    int rc = write_member(&self->file.text, "name", row, THREAD);
    td_buffer_add_string(&self->file.text, "}}");
    return rc;
}

static int write_span(timeline *self, sqlite3_stmt *row, int64_t pid) {
    td_buffer *out = &self->file.text;
    int64_t duration = td_column_int(row, DURATION);
    td_text args;
    int rc = name_thread(self, row, pid, td_column_int(row, LANE));
    if (rc == SQLITE_OK) rc = td_column_text(row, ARGS, &args);
    if (rc != SQLITE_OK) return rc;
    begin_event(self, duration == TD_NO_INT ? "i" : "X", pid, td_column_int(row, LANE));
    if (duration != TD_NO_INT) write_microseconds(out, "dur", duration);
    if (args.data) td_json_write_key(out, td_text_of("args"));
    td_buffer_add(out, args);
    self->events++;
    return SQLITE_OK;
}

static int write_sample(timeline *self, sqlite3_stmt *row, int64_t pid) {
    td_buffer *out = &self->file.text;
    begin_event(self, "C", pid, 0);
    td_buffer_add_string(out, ",\"args\":{");
    int rc = td_write_column(out, row, ARGS);
    td_buffer_add_char(out, ':');
    if (rc == SQLITE_OK) rc = td_write_column(out, row, DURATION);
    td_buffer_add_char(out, '}');
    return rc;
}

typedef int body_writer(timeline *self, sqlite3_stmt *row, int64_t pid);

static int write_row(timeline *self, sqlite3_stmt *row, body_writer *write_body) {
    td_buffer *out = &self->file.text;
    int64_t start = td_column_int(row, START);
    int64_t pid = 0;
    int rc = find_process(self, row, &pid);
    if (rc == SQLITE_OK) rc = write_body(self, row, pid);
    if (start != TD_NO_INT) write_microseconds(out, "ts", start - self->base);
    if (rc == SQLITE_OK) rc = write_member(out, "name", row, NAME);
    if (rc == SQLITE_OK) rc = write_member(out, "cat", row, CATEGORY);
    td_buffer_add_string(out, ",\"trenddb\":{");
    for (int column = RANK; rc == SQLITE_OK && column < sqlite3_column_count(row); column++)
        rc = write_member(out, sqlite3_column_name(row, column), row, column);
    td_buffer_add_string(out, "}}");
    return rc == SQLITE_OK ? td_text_file_drain(&self->file) : rc;
}

static int write_rows(timeline *self, const char *sql, body_writer *write_body) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, sql, TD_TUPLE(td_int(self->base)), &row);
    while (rc == SQLITE_ROW) {
        bool is_chosen = td_ranges_contain(&self->ranks, td_column_int(row, RANK)) &&
                         td_ranges_contain(&self->steps, td_column_int(row, STEP));
        rc = is_chosen ? write_row(self, row, write_body) : SQLITE_OK;
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    return td_done(rc);
}

static int write_trace(timeline *self, const char *path, td_buffer *files) {
    td_buffer *out = &self->file.text;
    int rc = td_require_profile(self->db);
    if (rc == SQLITE_OK)
        rc = td_db_select_int(self->db, earliest_time_sql, TD_EMPTY_TUPLE, &self->base);
    if (rc == SQLITE_OK) rc = td_text_file_open(&self->file, self->db, path);
    if (rc != SQLITE_OK) return rc;

    td_json_write_int_member(out, "trenddb", 1); /* first, so that a load can tell it at a glance */
    td_json_write_int_member(out, "baseTimeNanoseconds", self->base);
    td_buffer_add_string(out, ",\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    rc = write_rows(self, timeline_events_sql, write_span);
    if (rc == SQLITE_OK) rc = write_rows(self, timeline_counters_sql, write_sample);
    if (rc == SQLITE_OK) rc = write_rows(self, timeline_memory_sql, write_sample);
    td_buffer_add_string(out, "\n]}\n");
    if (rc == SQLITE_OK && !self->has_written)
        return td_fail(self->db->err, SQLITE_ERROR,
                       "no event is within the chosen ranks and steps");
    return rc == SQLITE_OK ? td_text_file_commit(&self->file, self->events, files) : rc;
}

int td_export_timeline(td_db *db, const char *path, td_text options, td_buffer *files) {
    static const td_setting settings[] = {
        {TD_SETTING(timeline, ranks, td_read_ranges)},
        {TD_SETTING(timeline, steps, td_read_ranges)},
    };
    timeline self = {.db = db};
    cJSON *document;
    int rc = td_settings_read(options, settings, TD_COUNT(settings), &self, &document, db->err);
    if (rc == SQLITE_OK) rc = write_trace(&self, path, files);
    td_text_file_close(&self.file);
    td_map_free(&self.processes);
    td_map_free(&self.threads);
    td_buffer_free(&self.key);
    td_ranges_free(&self.ranks);
    td_ranges_free(&self.steps);
    cJSON_Delete(document);
    return rc;
}
