#include "loaders/profile/event_log.h"

/* A record is its size, a bit for each field that it has, its integers, and then each text after
 * its size. */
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
