#include "loaders/formats/trace/trace.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/format.h"
#include "loaders/formats/trace/merged.h"
#include "loaders/formats/trace/trace_args.h"
#include "loaders/profile/load.h"
#include "loaders/profile/notes.h"
#include "loaders/profile/span_edges.h"
#include "loaders/read/json/json.h"
#include "loaders/read/json/json_write.h"

#include <math.h>

enum { MICROSECONDS = 3 };

/* No recording lasts a year. Kineto subtracts the start of an event from an end that was never set,
 * which may overflow into centuries. */
#define LONGEST_SPAN_NS (INT64_C(366) * 24 * 3600 * 1000000000)

/* The members of one event; each may be NULL. */
typedef struct members {
    const td_json_value *phase, *name, *category, *pid, *tid, *ts, *dur, *id, *args, *own;
} members;

typedef struct trace {
    td_profile *profile;
    td_json json;
    td_sorter edges;
    bool has_links;
    td_buffer args, key;
} trace;

static const td_json_value **place_of(members *event, td_text key) {
    if (td_text_is(key, "ph")) return &event->phase;
    if (td_text_is(key, "ts")) return &event->ts;
    if (td_text_is(key, "pid")) return &event->pid;
    if (td_text_is(key, "tid")) return &event->tid;
    if (td_text_is(key, "name")) return &event->name;
    if (td_text_is(key, "cat")) return &event->category;
    if (td_text_is(key, "dur")) return &event->dur;
    if (td_text_is(key, "args")) return &event->args;
    if (td_text_is(key, "id")) return &event->id;
    return td_text_is(key, "trenddb") ? &event->own : NULL;
}

static members find_members(const td_json_value *event) {
    members found = {0};
    TD_JSON_EACH (member, event) {
        const td_json_value **place = place_of(&found, member->key);
        if (place) *place = member;
    }
    return found;
}

static td_text text_or_empty(const td_json_value *value) {
    td_text text = td_json_text(value);
    return text.data ? text : td_text_of("");
}

static int read_time(trace *file, const td_json_value *value, int64_t *time) {
    if (!value || value->type == TD_JSON_NULL) return SQLITE_OK;
    td_text text = td_text_trim(td_json_text(value));
    double number;
    if (td_parse_scaled(text, MICROSECONDS, time)) return SQLITE_OK;
    if (td_parse_double(text, &number) && !isfinite(number)) return SQLITE_OK; /* as null */
    return td_json_reject(&file->json, "the \"%.*s\" of this event is no time in microseconds",
                          TD_QUOTE(value->key));
}

static int read_metadata(trace *file, const members *event, td_lane *lane) {
    td_lanes *lanes = &file->profile->lanes;
    td_text what = td_json_text(event->name);
    const td_json_value *args = event->own ? event->own : event->args;
    td_text name = td_json_text(td_json_member(args, "name"));
    if (td_text_is(what, "process_name")) return td_lanes_name(lanes, &lane->process->name, name);
    if (td_text_is(what, "thread_name"))
        return td_lanes_name(lanes, &lane->name, td_text_trim(name));
    if (!td_text_is(what, "process_labels")) return SQLITE_OK;
    return td_lanes_name(lanes, &lane->process->label,
                         td_json_text(td_json_member(args, "labels")));
}

/* Flows from API calls only repeat a `correlation` or `connection_id`, where the trace has those.
 */
static int read_flow(trace *file, const members *event, td_event *flow, bool is_start) {
    bool is_from_api =
        td_text_is(flow->category, "HostToDevice") || td_text_is(flow->category, "ac2g");
    bool is_launch = is_from_api ? !file->has_links : td_text_is(flow->category, "async_npu");
    if (!is_launch && !td_text_is(flow->category, "MsTx")) return SQLITE_OK;
    file->profile->has_flows |= is_launch;
    flow->kind = is_start ? TD_FLOW_START : TD_FLOW_END;
    flow->name = TD_NO_TEXT;
    /* Negative, so that it never equals a connection id. */
    flow->link = -1 - (td_name_hash(text_or_empty(event->id)) >> 1);
    return td_profile_add(file->profile, flow);
}

static int read_own_fields(trace *file, const members *event, td_event *record) {
    if (td_trace_read_own_fields(event->own, record)) return SQLITE_OK;
    return td_json_reject(&file->json,
                          "the \"trenddb\" of this event lacks its kind, rank or step");
}

/* Each numeric arg is a series. acc_id only says which accelerator is meant. */
static int read_counter(trace *file, const members *event, td_event *sample) {
    const td_json_value *label = td_json_member(event->args, "acc_id");
    sample->kind = TD_COUNTER;
    sample->domain = td_json_text(label);
    int rc = event->own ? read_own_fields(file, event, sample) : SQLITE_OK;
    if (rc == SQLITE_OK && sample->series.data) { /* an exported sample of memory */
        sample->kind = TD_MEMORY;
        return td_profile_add(file->profile, sample);
    }
    if (!td_json_is(event->args, TD_JSON_OBJECT)) return rc;
    TD_JSON_EACH (arg, event->args) {
        double value;
        if (rc != SQLITE_OK || arg == label) continue;
        sample->series = arg->key;
        sample->value =
            td_parse_double(td_json_text(arg), &value) ? td_real_bits(value) : TD_NO_INT;
        rc = td_profile_add(file->profile, sample);
    }
    return rc;
}

static int add_memory_sample(trace *file, const td_json_value *args, const td_event *instant) {
    td_event sample = td_event_make(TD_MEMORY);
    int64_t device_type = td_json_int(td_json_member(args, "Device Type"));
    sample.name = td_text_of(device_type == 0 ? "CPU" : device_type == 1 ? "CUDA" : "device");
    sample.series = td_text_of("allocator");
    sample.start = instant->start;
    sample.device = td_known_id(td_json_int(td_json_member(args, "Device Id")));
    sample.allocated = td_json_int(td_json_member(args, "Total Allocated"));
    sample.reserved = td_json_int(td_json_member(args, "Total Reserved"));
    return td_profile_add(file->profile, &sample);
}

static int add_memory_change(trace *file, const td_json_value *args, const td_event *instant) {
    td_event change = td_event_make(TD_MEMORY_CHANGE);
    change.lane = instant->lane;
    change.rank = instant->rank;
    change.step = instant->step;
    change.start = instant->start;
    change.device = td_known_id(td_json_int(td_json_member(args, "Device Id")));
    change.link = td_json_int(td_json_member(args, "Addr"));
    change.bytes = td_json_int(td_json_member(args, "Bytes"));
    bool is_usable = change.start != TD_NO_INT && change.link != TD_NO_INT &&
                     change.bytes != TD_NO_INT && change.bytes != 0;
    return is_usable ? td_profile_add(file->profile, &change) : SQLITE_OK;
}

static int add_event(trace *file, const members *event, td_event *record) {
    file->args.size = 0;
    if (event->args && event->args->type != TD_JSON_NULL) {
        td_json_write_value(&file->args, event->args);
        record->args = td_buffer_text(&file->args);
    }
    int rc = td_buffer_status(&file->args);
    if (rc == SQLITE_OK && event->own) rc = read_own_fields(file, event, record);
    if (!event->own) td_trace_read_args(event->args, record);
    file->has_links |= record->link != TD_NO_INT;
    if (rc == SQLITE_OK && record->start == TD_NO_INT) {
        record->dur = TD_NO_INT;
        rc = td_task_warn(file->profile->task, TD_WARN_NO_TIME, file->json.record_offset,
                          "the event %.*s has no usable time", TD_QUOTE(record->name));
    }
    return rc == SQLITE_OK ? td_profile_add(file->profile, record) : rc;
}

/* A number that is out of range leaves the duration unknown. */
static int read_duration(trace *file, const td_json_value *value, int64_t *dur) {
    td_text text = td_text_trim(td_json_text(value));
    double number;
    if (text.data && (td_parse_scaled(text, MICROSECONDS, dur) || td_parse_double(text, &number)))
        return SQLITE_OK;
    return read_time(file, value, dur);
}

static int read_span(trace *file, const members *event, td_event *span) {
    int rc = read_duration(file, event->dur, &span->dur);
    if (rc == SQLITE_OK && (span->dur < 0 || span->dur > LONGEST_SPAN_NS)) {
        span->dur = TD_NO_INT;
        rc =
            td_task_warn(file->profile->task, TD_WARN_UNFINISHED, file->json.record_offset,
                         "the event %.*s is unfinished, and enters no total", TD_QUOTE(span->name));
    }
    return rc == SQLITE_OK ? add_event(file, event, span) : rc;
}

static int read_instant(trace *file, const members *event, td_event *instant) {
    instant->kind = TD_OTHER;
    int rc = add_event(file, event, instant);
    if (rc != SQLITE_OK || !td_text_is(instant->name, "[memory]")) return rc;
    if (!event->own) rc = add_memory_sample(file, event->args, instant);
    return rc == SQLITE_OK ? add_memory_change(file, event->args, instant) : rc;
}

/* B and E nest on their lane; b and e nest among those with the same category and id. */
static int read_edge(trace *file, const members *event, td_event *span, char phase) {
    td_tuple_pack(&file->key,
                  phase == 'b' || phase == 'e'
                      ? TD_TUPLE(td_txt(span->category), td_txt(td_json_text(event->id)))
                      : TD_TUPLE(td_int(span->lane)));
    td_span_edge edge = {td_name_hash(td_buffer_text(&file->key)), span->start,
                         file->json.record_offset, TD_NO_INT};
    int rc = td_buffer_status(&file->key);
    if (rc == SQLITE_OK && (phase == 'B' || phase == 'b')) {
        rc = add_event(file, event, span);
        edge.index = span->index;
    }
    return rc == SQLITE_OK && edge.time != TD_NO_INT ? td_sorter_add(&file->edges, &edge) : rc;
}

static int read_event(trace *file, const td_json_value *value) {
    td_profile *profile = file->profile;
    if (value->type != TD_JSON_OBJECT)
        return td_json_reject(&file->json, "an event is not a JSON object");
    if (value->span == 1) return SQLITE_OK; /* some writers end the array with {} */

    members event = find_members(value);
    td_event record = td_event_make(TD_UNCLASSIFIED);
    td_lane *lane = NULL;
    int rc = td_lanes_find(&profile->lanes, profile->device, text_or_empty(event.pid),
                           text_or_empty(event.tid), &lane, profile->task->err);
    if (rc == SQLITE_OK) rc = read_time(file, event.ts, &record.start);
    if (rc != SQLITE_OK) return rc;
    record.lane = lane->number;
    record.name = text_or_empty(event.name);
    record.category = td_json_text(event.category);
    if (record.category.size == 0) record.category = TD_NO_TEXT;

    td_text phase = td_json_text(event.phase);
    switch (phase.size == 1 ? phase.data[0] : '?') {
    case 'X':
        return read_span(file, &event, &record);
    case 's':
    case 'f':
        return read_flow(file, &event, &record, phase.data[0] == 's');
    case 't':
        return SQLITE_OK;
    case 'C':
        return read_counter(file, &event, &record);
    case 'M':
        return read_metadata(file, &event, lane);
    case 'i':
    case 'I':
        return read_instant(file, &event, &record);
    case 'B':
    case 'E':
    case 'b':
    case 'e':
        return read_edge(file, &event, &record, phase.data[0]);
    default:
        return td_task_warn(profile->task, TD_WARN_SKIPPED, file->json.record_offset,
                            "an event of the phase \"%.*s\" is skipped",
                            TD_QUOTE(text_or_empty(event.phase)));
    }
}

static int read_events(trace *file) {
    const td_json_value *event = NULL;
    int rc = td_json_enter_array(&file->json, "the list of events");
    while (rc == SQLITE_OK && (rc = td_json_next_element(&file->json, &event)) == SQLITE_ROW)
        rc = read_event(file, event);
    return td_done(rc);
}

/* gloo's calls name no group. If the job has only the default group, they are in that one. Its last
 * member tells its size; all of them, from every rank, would be a square of rows. */
static int read_job(td_profile *profile, const td_json_value *info) {
    if (profile->rank == TD_NO_INT)
        profile->rank = td_known_id(td_json_int(td_json_member(info, "rank")));
    int64_t size = td_json_int(td_json_member(info, "world_size"));
    if (size < 1 || td_json_int(td_json_member(info, "pg_count")) != 1) return SQLITE_OK;
    td_event last = td_event_make(TD_GROUP_MEMBER);
    last.src = last.dst = size - 1;
    return td_profile_add(profile, &last);
}

static int read_header(trace *file, const td_json_value *member) {
    td_profile *profile = file->profile;
    if (td_text_is(member->key, "distributedInfo")) return read_job(profile, member);
    if (!td_text_is(member->key, "baseTimeNanoseconds")) return SQLITE_OK;
    profile->base_ns = td_json_int(member);
    if (profile->base_ns != TD_NO_INT) return SQLITE_OK;
    profile->base_ns = 0;
    return td_json_reject(&file->json, "baseTimeNanoseconds is no time");
}

static int read_object(trace *file) {
    const td_json_value *member = NULL;
    bool has_events = false;
    int rc = td_json_enter_object(&file->json, "the file");
    while (rc == SQLITE_OK &&
           (rc = td_json_next_member_except(&file->json, "traceEvents", &member)) == SQLITE_ROW) {
        has_events |= !member;
        rc = member ? read_header(file, member) : read_events(file);
    }
    if (rc != SQLITE_DONE || has_events) return td_done(rc);
    return td_fail(file->json.err, TD_DAMAGED,
                   "it has no member \"traceEvents\", so it is no trace");
}

int td_trace_read(td_profile *profile, const char *path) {
    td_task *task = profile->task;
    trace file = {.profile = profile, .edges = td_span_edges_make(task->memory / 8, task->err)};
    char first = '\0';
    int rc = td_json_open(&file.json, path, task->meter, task->err);
    if (rc == SQLITE_OK) rc = td_json_peek(&file.json, &first);
    if (rc == SQLITE_OK) rc = first == '[' ? read_events(&file) : read_object(&file);
    if (rc == SQLITE_OK) rc = td_json_finish(&file.json);
    profile->is_timeline_cut |= rc == TD_CUT;
    if (rc == TD_CUT) rc = td_task_note(task, task->file, TD_WARN_CUT);
    if (rc == SQLITE_OK) rc = td_span_edges_pair(&file.edges, profile);

    td_sorter_free(&file.edges);
    td_buffer_free(&file.args);
    td_buffer_free(&file.key);
    td_json_close(&file.json);
    return rc;
}

/* Kineto describes every device and process group first, so "traceEvents" may lie beyond the
 * head. */
static bool matches(const td_candidate *file) {
    if (!file->head.data) return td_text_ends_with(file->path, ".trace.json"); /* PyTorch's name */
    char first = *td_json_skip_space(file->head.data);
    if (first == '[') return td_text_has(file->head, "\"ph\"");
    return first == '{' && (td_text_has(file->head, "\"traceEvents\"") ||
                            td_text_has(file->head, "\"deviceProperties\"") ||
                            td_text_has(file->head, "\"distributedInfo\""));
}

/* A trace may have any name, so every JSON file is opened. */
static bool needs_head(td_text path) {
    return td_text_ends_with(path, ".json");
}

/* In a folder, a timeline that trenddb exported only repeats the profiles beside it. */
static bool recognizes(const td_candidate *file) {
    return file->head.data && matches(file) && !td_text_starts_with(file->head, "{\"trenddb\"");
}

static td_profile_reader *choose(const td_job *job, int file) {
    (void)job, (void)file;
    return td_trace_read;
}

static int load(td_task *task) {
    return td_profile_load(task, choose);
}

const td_format td_trace_format = {.name = "trace",
                                   .family = "profile",
                                   .matches = matches,
                                   .recognizes = recognizes,
                                   .needs_head = needs_head,
                                   .load = load,
                                   .finish_search = td_trace_leave_out_merged};
