#include "loaders/formats/ascend_raw/marks.h"

#include "loaders/formats/ascend_raw/names.h"
#include "loaders/formats/ascend_raw/queue.h"
#include "loaders/formats/ascend_raw/stream.h"

enum { RECORD_BYTES = 256, TEXT_AT = 100, LONGEST_MESSAGE = 1 << 20, MSTX = 1 };

static const char *const event_types[] = {"marker", "push/pop", "start/end", "marker_ex"};

/* The segments of one mstx mark come together. */
static void queue_segment(void *segments, const td_raw_record *record) {
    const uint8_t *at = record->bytes;
    bool is_mstx = td_u16(at + 24) == MSTX;
    td_raw_key key = {is_mstx, td_u64(at + (is_mstx ? 80 : 64)), td_u16(at + 26)};
    td_raw_push(segments, key, at);
}

static void add_text(td_raw *raw, td_buffer *message, const uint8_t *record) {
    const char *text = (const char *)record + TEXT_AT;
    if (message->size < LONGEST_MESSAGE)
        td_buffer_add_bytes(message, text, strnlen(text, RECORD_BYTES - TEXT_AT));
    else
        td_raw_warn(raw, TD_WARN_SKIPPED, TD_NO_OFFSET, "a mark's text is longer than %d MB",
                    LONGEST_MESSAGE >> 20);
}

static void find_device_side(td_raw *raw, uint64_t id, td_event *mark) {
    enum { START, DURATION, DEVICE, STREAM, TASK, FIELDS };
    td_field copy[FIELDS];
    if (!td_raw_get(raw, (td_raw_note){TD_RAW_MARK_COPY, .a = id}, copy, FIELDS)) return;
    mark->device_start = copy[START].integer;
    mark->device_dur = copy[DURATION].integer;
    td_raw_int_arg(raw, "Device_id", copy[DEVICE].integer);
    td_raw_int_arg(raw, "Physic Stream Id", copy[STREAM].integer);
    td_raw_int_arg(raw, "Task Id", copy[TASK].integer);
}

/* msprof shows a payload's bits as unsigned, whatever its type. Beyond int64 only text holds them.
 */
static void describe_msproftx(td_raw *raw, const uint8_t *at) {
    uint64_t payload = td_u64(at + 56);
    td_raw_text_arg(raw, "Category", td_raw_decimal(raw, td_u32(at + 44)));
    td_raw_int_arg(raw, "Payload_type", (int32_t)td_u32(at + 52));
    if (payload <= INT64_MAX)
        td_raw_int_arg(raw, "Payload_value", (int64_t)payload);
    else
        td_raw_text_arg(raw, "Payload_value", td_raw_decimal(raw, payload));
    td_raw_int_arg(raw, "Message_type", (int32_t)td_u32(at + 96));
}

static void add_mark(td_raw *raw, const uint8_t *at, td_text message) {
    uint64_t begin = td_u64(at + 64);
    uint64_t end = td_u64(at + 72);
    td_event mark = td_event_make(TD_MARK);
    mark.name = td_raw_clean(raw, message);
    mark.start = td_raw_time(&raw->host.clock, begin);
    mark.dur = end == 0 ? 0 : td_raw_duration(&raw->host.clock, begin, end);
    mark.domain = td_text_of("default");
    td_raw_text_arg(raw, "event_type", TD_RAW_NAMED(raw, event_types, td_u32(at + 48)));
    td_raw_int_arg(raw, "pid", td_u32(at + 36));
    if (td_u16(at + 24) == MSTX) {
        if (td_u64(at + 88) != 0) mark.domain = td_raw_hash_name(raw, td_u64(at + 88));
        td_raw_text_arg(raw, "domain", mark.domain);
        find_device_side(raw, td_u64(at + 80), &mark);
    } else {
        describe_msproftx(raw, at);
    }
    td_raw_add(raw, &mark, raw->host.program[0] ? raw->host.program : "Python",
               td_raw_format(raw, "Thread %u", td_u32(at + 40)));
}

void td_raw_read_marks(td_raw *raw) {
    td_raw_queue segments = td_raw_queue_make(raw, RECORD_BYTES);
    td_buffer message = {0};
    td_raw_read(raw, TD_RAW_HOST, TD_MSPROFTX, queue_segment, &segments);
    for (uint8_t first[RECORD_BYTES]; td_raw_take(&segments, first); td_raw_release(raw)) {
        uint8_t more[RECORD_BYTES];
        const td_raw_key *key;
        message.size = 0;
        add_text(raw, &message, first);
        while (td_u16(first + 24) == MSTX && (key = td_raw_peek(&segments)) &&
               key->b == td_u64(first + 80) && td_raw_take(&segments, more))
            add_text(raw, &message, more);
        td_raw_check(raw, td_buffer_status(&message));
        add_mark(raw, first, td_buffer_text(&message));
    }
    td_buffer_free(&message);
    td_raw_queue_free(&segments);
}
