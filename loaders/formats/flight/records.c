#include "loaders/formats/flight/records.h"

#include "loaders/base/number.h"
#include "loaders/read/json/json_write.h"

#define refuse(self, ...) td_fail_at((self)->task->err, TD_DAMAGED, (self)->offset, __VA_ARGS__)

static td_text text_of(const td_json_value *object, const char *key) {
    return td_json_text(td_json_member(object, key));
}

static int64_t int_of(const td_json_value *object, const char *key) {
    return td_json_int(td_json_member(object, key));
}

/* JSON has 0 for a time that is not known. */
static td_field time_of(const td_json_value *entry, const char *key) {
    int64_t time = int_of(entry, key);
    return td_int(time > 0 ? time : TD_NO_INT);
}

static td_field text_or_null(const td_buffer *buffer) {
    return td_txt(buffer->size > 0 ? td_buffer_text(buffer) : TD_NO_TEXT);
}

static int add_row(td_flight_records *self, td_table_id table, td_tuple columns) {
    return td_task_add_fact(self->task, table, self->rank, TD_NO_STEP, columns);
}

/* TD_NO_INT unless `sizes` is a list of shapes. */
static int64_t count_elements(const td_json_value *sizes) {
    int64_t total = 0;
    if (!td_json_is(sizes, TD_JSON_ARRAY)) return TD_NO_INT;
    TD_JSON_EACH (shape, sizes) {
        int64_t count = 1;
        TD_JSON_EACH (axis, shape) {
            int64_t length = td_json_int(axis);
            if (length < 0 || __builtin_mul_overflow(count, length, &count)) return TD_NO_INT;
        }
        if (__builtin_add_overflow(total, count, &total)) return TD_NO_INT;
    }
    return total;
}

static bool is_users_file(td_text path) {
    return td_text_ends_with(path, ".py") && !td_text_has(path, "/torch/") &&
           !td_text_starts_with(path, "torch/");
}

/* Frames are worded as in Python's tracebacks. */
static int write_stack(td_flight_records *self, const td_json_value *frames) {
    td_buffer *line = &self->frame;
    self->stack.size = self->source_line.size = 0;
    if (!td_json_is(frames, TD_JSON_ARRAY)) return SQLITE_OK;
    TD_JSON_EACH (frame, frames) {
        td_text path = text_of(frame, "filename");
        line->size = 0;
        td_buffer_add_string(line, "File ");
        td_buffer_add(line, path);
        td_buffer_add_string(line, ", line ");
        td_buffer_add(line, text_of(frame, "line"));
        td_buffer_add_string(line, ", in ");
        td_buffer_add(line, text_of(frame, "name"));
        if (line->failed) return SQLITE_NOMEM;
        td_buffer_add_char(&self->stack, self->stack.size > 0 ? ',' : '[');
        td_json_write_string(&self->stack, td_buffer_text(line));
        if (self->source_line.size == 0 && is_users_file(path))
            td_buffer_add(&self->source_line, td_buffer_text(line));
    }
    if (self->stack.size > 0) td_buffer_add_char(&self->stack, ']');
    return self->stack.failed || self->source_line.failed ? SQLITE_NOMEM : SQLITE_OK;
}

static int write_lists(td_flight_records *self, const td_json_value *entry) {
    static const char *const keys[] = {"input_sizes", "input_dtypes", "output_sizes",
                                       "output_dtypes"};
    for (size_t i = 0; i < TD_COUNT(keys); i++) {
        const td_json_value *list = td_json_member(entry, keys[i]);
        self->lists[i].size = 0;
        if (list) td_json_write_value(&self->lists[i], list);
        if (self->lists[i].failed) return SQLITE_NOMEM;
    }
    return SQLITE_OK;
}

/* `route` is "0->3" for a send and "0<-3" for a receive. The rank's own place comes first. */
static int64_t peer_of(td_text route) {
    int64_t peer;
    td_text last = td_text_take_last(&route, '-');
    td_text_cut_prefix(&last, ">");
    return route.data && td_parse_digits(last, &peer) ? peer : TD_NO_INT;
}

int td_flight_add_entry(td_flight_records *self, const td_json_value *entry) {
    const td_json_value *group = td_json_member(entry, "process_group");
    bool has_name = td_json_is(group, TD_JSON_ARRAY) && group->span > 1;
    td_text group_name = td_json_text(has_name ? group + 1 : group);
    td_text title = text_of(entry, "profiling_name"); /* such as "nccl:send 0->3" */
    int64_t seq = int_of(entry, "collective_seq_id");
    int64_t record = int_of(entry, "record_id");
    if (!group_name.data || !title.data || seq < 0 || seq >= TD_INT_LIMIT)
        return refuse(self, "entry %lld lacks process_group, profiling_name or collective_seq_id",
                      (long long)self->entries);
    if (record < 0) record = self->entries;
    self->entries++;

    td_text backend = td_text_has(title, ":") ? td_text_take_first(&title, ':') : TD_NO_TEXT;
    td_text op = td_text_take_first(&title, ' ');
    int rc = write_lists(self, entry);
    if (rc == SQLITE_OK) rc = write_stack(self, td_json_member(entry, "frames"));
    if (rc != SQLITE_OK) return rc;
    return add_row(self, TD_TABLE_FLIGHT_ENTRIES,
                   TD_TUPLE(td_int(record), td_txt(group_name), td_int(int_of(entry, "pg_id")),
                            td_int(seq), td_int(int_of(entry, "p2p_seq_id")), td_txt(backend),
                            td_txt(op), td_int(peer_of(title)), td_txt(text_of(entry, "state")),
                            td_int(td_json_truth(td_json_member(entry, "retired"))),
                            td_int(count_elements(td_json_member(entry, "input_sizes"))),
                            text_or_null(&self->lists[0]), text_or_null(&self->lists[1]),
                            text_or_null(&self->lists[2]), text_or_null(&self->lists[3]),
                            time_of(entry, "time_created_ns"),
                            time_of(entry, "time_discovered_started_ns"),
                            time_of(entry, "time_discovered_completed_ns"),
                            td_int(int_of(entry, "timeout_ms")), text_or_null(&self->source_line),
                            text_or_null(&self->stack)));
}

/* The ranks are a list within a string, or the list itself. */
static int add_group(td_flight_records *self, const td_json_value *group) {
    const td_json_value *ranks = td_json_member(group, "ranks");
    td_buffer *members = &self->lists[0];
    members->size = 0;
    if (td_json_is(ranks, TD_JSON_ARRAY)) td_json_write_value(members, ranks);
    td_buffer_add(members, td_json_text(ranks));
    if (members->failed) return SQLITE_NOMEM;
    return add_row(
        self, TD_TABLE_FLIGHT_GROUPS,
        TD_TUPLE(td_txt(group->key), td_txt(text_of(group, "desc")), text_or_null(members)));
}

static int add_status(td_flight_records *self, const td_json_value *status) {
    int64_t id;
    if (!td_parse_digits(status->key, &id))
        return refuse(self, "pg_status has the key \"%.*s\", which is no number",
                      TD_QUOTE(status->key));
    return add_row(self, TD_TABLE_FLIGHT_STATUS,
                   TD_TUPLE(td_int(id), td_int(int_of(status, "last_enqueued_collective")),
                            td_int(int_of(status, "last_completed_collective"))));
}

int td_flight_add_member(td_flight_records *self, const td_json_value *member) {
    bool is_config = td_text_is(member->key, "pg_config");
    if (!is_config && !td_text_is(member->key, "pg_status")) return SQLITE_OK;
    if (member->type != TD_JSON_OBJECT)
        return refuse(self, "%.*s is no dict", TD_QUOTE(member->key));
    self->has_config |= is_config;
    int rc = SQLITE_OK;
    TD_JSON_EACH (each, member)
        if (rc == SQLITE_OK) rc = is_config ? add_group(self, each) : add_status(self, each);
    return rc;
}

void td_flight_records_free(td_flight_records *self) {
    for (size_t i = 0; i < TD_COUNT(self->lists); i++)
        td_buffer_free(&self->lists[i]);
    td_buffer_free(&self->stack);
    td_buffer_free(&self->frame);
    td_buffer_free(&self->source_line);
}
