#include "loaders/profile/event.h"

_Static_assert(offsetof(td_event, rank) == offsetof(td_event, ints[TD_EVENT_INTS - 1]) &&
                   offsetof(td_event, series) == offsetof(td_event, texts[TD_EVENT_TEXTS - 1]),
               "the arrays cover the fields");

static const char *const kind_names[TD_EVENT_KINDS] = {"op",   "python",    "api",  "kernel",
                                                       "comm", "comm_task", "copy", "mark",
                                                       "step", "derived",   "other"};

static const td_event_field fields[] = {
    TD_TEXT_FIELD("name", name),
    TD_TEXT_FIELD("category", category),
    TD_TEXT_FIELD("op_type", op_type),
    TD_TEXT_FIELD("args", args),
    TD_INT_FIELD("rank", rank),
    TD_INT_FIELD("step", step),
    TD_INT_FIELD("start_ns", start),
    TD_INT_FIELD("dur_ns", dur),
    TD_INT_FIELD("link", link),
    TD_INT_FIELD("collective_id", operation),
    TD_INT_FIELD("device", device),
    TD_INT_FIELD("stream", stream),
    TD_INT_FIELD("task_id", task_id),
    TD_TEXT_FIELD("core", core),
    TD_TEXT_FIELD("shapes", shapes),
    TD_TEXT_FIELD("dtypes", dtypes),
    TD_TEXT_FIELD("launched_by", launched_by),
    TD_TEXT_FIELD("comm_group", group),
    TD_INT_FIELD("bytes", bytes),
    TD_INT_FIELD("src", src),
    TD_INT_FIELD("dst", dst),
    TD_INT_FIELD("plane", plane),
    TD_TEXT_FIELD("transport", transport),
    TD_TEXT_FIELD("link_type", link_type),
    TD_TEXT_FIELD("rdma_type", rdma_type),
    TD_INT_FIELD("transit_ns", transit),
    TD_INT_FIELD("wait_ns", wait),
    TD_INT_FIELD("sync_ns", sync),
    TD_INT_FIELD("idle_ns", idle),
    TD_TEXT_FIELD("domain", domain),
    TD_INT_FIELD("device_start_ns", device_start),
    TD_INT_FIELD("device_dur_ns", device_dur),
    TD_INT_FIELD("allocated_bytes", allocated),
    TD_INT_FIELD("reserved_bytes", reserved),
    TD_TEXT_FIELD("series", series),
};

void td_event_fill(td_event *event, const td_event *other) {
    for (int i = 0; i < TD_EVENT_INTS; i++)
        if (event->ints[i] == TD_NO_INT) event->ints[i] = other->ints[i];
    for (int i = 0; i < TD_EVENT_TEXTS; i++)
        if (!event->texts[i].data) event->texts[i] = other->texts[i];
}

const char *td_event_kind_name(int64_t kind) {
    return kind_names[kind];
}

int64_t td_event_kind_find(td_text name) {
    for (int64_t kind = 0; kind < TD_EVENT_KINDS; kind++)
        if (td_text_is(name, kind_names[kind])) return kind;
    return TD_NO_INT;
}

const td_event_field *td_event_field_find(td_text name) {
    for (size_t i = 0; i < TD_COUNT(fields); i++)
        if (td_text_is(name, fields[i].name)) return &fields[i];
    return NULL;
}

/* In a spool, an event is its size, a bit for each field that it has, its integers, and then each
 * text after its size. */
typedef uint32_t size_field;
typedef uint64_t field_set;

static size_t most_bytes(const td_event *event) {
    size_t most = sizeof(size_field) + sizeof(field_set) + sizeof event->ints;
    for (int i = 0; i < TD_EVENT_TEXTS; i++)
        most += sizeof(size_field) + event->texts[i].size;
    return most;
}

static char *put(char *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

/* The loops are unrolled so that each field has its own branch, which the processor can predict. */
static size_t pack(const td_event *event, char *record) {
    field_set present = 0;
    char *at = record + sizeof(size_field) + sizeof present;
#pragma GCC unroll 32
    for (int i = 0; i < TD_EVENT_INTS; i++) {
        if (event->ints[i] == TD_NO_INT) continue;
        present |= (field_set)1 << i;
        at = put(at, &event->ints[i], sizeof *event->ints);
    }
#pragma GCC unroll 16
    for (int i = 0; i < TD_EVENT_TEXTS; i++) {
        td_text text = event->texts[i];
        if (!text.data) continue;
        present |= (field_set)1 << (TD_EVENT_INTS + i);
        at = put(at, &(size_field){(size_field)text.size}, sizeof(size_field));
        at = put(at, text.data, text.size);
    }
    size_field size = (size_field)((size_t)(at - record) - sizeof size);
    put(put(record, &size, sizeof size), &present, sizeof present);
    return sizeof size + size;
}

int td_event_write(td_spool *log, const td_event *event) {
    int rc = td_spool_reserve(log, most_bytes(event));
    if (rc == SQLITE_OK) log->tail.size += pack(event, log->tail.data + log->tail.size);
    return rc;
}

static const char *take(const char *at, void *bytes, size_t size) {
    memcpy(bytes, at, size);
    return at + size;
}

static void unpack(const char *at, td_event *event) {
    field_set present;
    at = take(at, &present, sizeof present);
    td_event_clear(event);
    field_set texts = present >> TD_EVENT_INTS;
    for (field_set ints = present ^ texts << TD_EVENT_INTS; ints; ints &= ints - 1)
        at = take(at, &event->ints[__builtin_ctzll(ints)], sizeof *event->ints);
    for (; texts; texts &= texts - 1) {
        size_field size;
        at = take(at, &size, sizeof size);
        event->texts[__builtin_ctzll(texts)] = (td_text){at, size};
        at += size;
    }
}

int td_event_read(td_spool_reader *reader, td_event *event) {
    const char *bytes = NULL;
    size_field size;
    int rc = td_spool_read(reader, sizeof size, &bytes);
    if (rc != SQLITE_ROW) return rc;
    take(bytes, &size, sizeof size);
    rc = td_spool_read(reader, size, &bytes);
    if (rc == SQLITE_ROW) unpack(bytes, event);
    return rc;
}
