#include "loaders/formats/ascend_raw/decoder.h"

#include "loaders/read/json/json_write.h"

#include <math.h>
#include <stdarg.h>

enum { TEXT_BYTES = 256 << 10 };

bool td_raw_is_running(td_raw *raw) {
    td_task *task = raw->profile->task;
    if (raw->rc == SQLITE_OK && task->meter->cancelled)
        raw->rc = td_fail(task->err, SQLITE_INTERRUPT, "stopped");
    return raw->rc == SQLITE_OK;
}

/* Notes on disk are ordered by their bytes. Big-endian keeps neighbours on one page there. */
static td_raw_note in_disk_order(td_raw_note key) {
    return (td_raw_note){key.topic, __builtin_bswap64(key.a), __builtin_bswap64(key.b),
                         __builtin_bswap64(key.c)};
}

void td_raw_put(td_raw *raw, td_raw_note key, td_tuple value) {
    key = in_disk_order(key);
    if (raw->rc == SQLITE_OK) raw->rc = td_spill_map_put(&raw->notes, TD_KEY(key), value);
}

bool td_raw_get(td_raw *raw, td_raw_note key, td_field *fields, size_t count) {
    key = in_disk_order(key);
    if (raw->rc != SQLITE_OK) return false;
    int rc = td_spill_map_get(&raw->notes, TD_KEY(key), fields, count);
    td_raw_check(raw, rc);
    for (size_t i = 0; rc == SQLITE_ROW && i < count; i++)
        if (fields[i].text.data) fields[i].text = td_raw_keep(raw, fields[i].text);
    return rc == SQLITE_ROW && raw->rc == SQLITE_OK;
}

int64_t td_raw_count(td_raw *raw, td_raw_note key) {
    td_field count = td_int(0);
    td_raw_get(raw, key, &count, 1);
    td_raw_put(raw, key, TD_TUPLE(td_int(count.integer + 1)));
    return count.integer;
}

td_text td_raw_keep(td_raw *raw, td_text text) {
    if (text.data && td_arena_keep(&raw->texts, &text)) return text;
    td_raw_check(raw, SQLITE_NOMEM);
    return td_text_of("");
}

td_text td_raw_format(td_raw *raw, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *formatted = sqlite3_vmprintf(format, values);
    va_end(values);
    td_text text = td_raw_keep(raw, td_text_of(formatted));
    sqlite3_free(formatted);
    return text;
}

void td_raw_release(td_raw *raw) {
    if (raw->texts.bytes > TEXT_BYTES) td_arena_free(&raw->texts);
}

td_text td_raw_clean(td_raw *raw, td_text bytes) {
    char *copy = td_arena_copy(&raw->texts, bytes);
    if (!copy) return td_raw_keep(raw, TD_NO_TEXT);
    for (size_t at = 0, valid_until = 0; at < bytes.size; at++) {
        if (at >= valid_until)
            valid_until = at + td_text_utf8_prefix((td_text){copy + at, bytes.size - at});
        if (at == valid_until || !copy[at]) copy[at] = '?';
    }
    return (td_text){copy, bytes.size};
}

td_text td_raw_decimal(td_raw *raw, uint64_t number) {
    return td_raw_format(raw, "%llu", (unsigned long long)number);
}

td_text td_raw_named(td_raw *raw, const char *const *names, size_t count, uint64_t number) {
    if (number < count && names[number]) return td_text_of(names[number]);
    return td_raw_decimal(raw, number);
}

void td_raw_int_arg(td_raw *raw, const char *key, int64_t value) {
    if (value != TD_NO_INT) td_json_write_int_member(&raw->args, key, value);
}

void td_raw_text_arg(td_raw *raw, const char *key, td_text value) {
    if (!value.data) return;
    td_json_write_key(&raw->args, td_text_of(key));
    td_json_write_string(&raw->args, value);
}

void td_raw_real_arg(td_raw *raw, const char *key, double value) {
    if (!(value >= 0 && value < 1e15)) return;
    int64_t thousandths = llround(value * 1000);
    td_json_write_int_member(&raw->args, key, thousandths / 1000);
    td_buffer_add_char(&raw->args, '.');
    int64_t rest = thousandths % 1000;
    do {
        td_buffer_add_char(&raw->args, (char)('0' + rest / 100));
        rest = rest % 100 * 10;
    } while (rest > 0);
}

/* The processes are labelled as in msprof's timeline. */
static int find_lane(td_raw *raw, td_event *event, td_text process, td_text thread) {
    td_lanes *lanes = &raw->profile->lanes;
    td_lane *lane = NULL;
    int rc = td_lanes_find(lanes, event->device, process, thread, &lane, raw->profile->task->err);
    if (rc != SQLITE_OK) return rc;
    event->lane = lane->number;
    if (lane->process->label.data) return SQLITE_OK;
    const char *format = event->device == TD_NO_INT ? "CPU" : "NPU %lld";
    return td_lanes_name(lanes, &lane->process->label,
                         td_raw_format(raw, format, (long long)event->device));
}

void td_raw_add(td_raw *raw, td_event *event, const char *process, td_text thread) {
    td_profile *profile = raw->profile;
    event->args = td_json_end_object(&raw->args);
    td_raw_check(raw, td_buffer_status(&raw->args));
    raw->args.size = 0;
    if (event->start == TD_NO_INT) {
        td_raw_warn(raw, TD_WARN_NO_TIME, TD_NO_OFFSET,
                    "the event %.*s has no usable time, and is left out", TD_QUOTE(event->name));
        return;
    }
    if (event->dur == TD_NO_INT && event->kind < TD_EVENT_KINDS)
        td_raw_warn(raw, TD_WARN_UNFINISHED, TD_NO_OFFSET,
                    "the event %.*s is unfinished, and enters no total", TD_QUOTE(event->name));
    if (raw->rc == SQLITE_OK) td_raw_check(raw, find_lane(raw, event, td_text_of(process), thread));
    if (raw->rc == SQLITE_OK) raw->rc = td_profile_add(profile, event);
}
