#include "loaders/formats/ascend_raw/calls.h"

#include "loaders/formats/ascend_raw/names.h"
#include "loaders/formats/ascend_raw/stream.h"

/* The `end` of a record that gives only one edge of a call: its begin or its end. */
#define ONE_EDGE UINT64_MAX

static const struct level {
    uint32_t number;
    const char *word, *layer;
} levels[] = {
    {TD_LEVEL_ACL, "acl", "AscendCL"},
    {TD_LEVEL_MODEL, "model", "Model"},
    {TD_LEVEL_NODE, "node", "Node"},
    {TD_LEVEL_COMMUNICATION, "communication", "Communication"},
    {TD_LEVEL_RUNTIME, "runtime", "Runtime"},
};

/* The mode of an ACL call, by the upper 16 bits of its type. */
static const char *const acl_modes[] = {
    [1] = "ACL_OP", [3] = "ACL_RTS", [5] = "ACL_NN", [6] = "ACL_ASCENDC"};

typedef struct calls {
    td_raw *raw;
    td_raw_queue *spans, edges;
} calls;

static struct level level_of(td_raw *raw, uint32_t number) {
    for (size_t i = 0; i < TD_COUNT(levels); i++)
        if (levels[i].number == number) return levels[i];
    const char *digits = td_raw_decimal(raw, number).data;
    return (struct level){number, digits, digits};
}

static void add_args(td_raw *raw, const td_raw_call *call, td_text level, td_text type) {
    bool is_acl = call->level == TD_LEVEL_ACL;
    td_raw_int_arg(raw, "Thread Id", call->thread);
    td_raw_text_arg(raw, "Mode", is_acl ? TD_RAW_NAMED(raw, acl_modes, call->type >> 16) : type);
    td_raw_text_arg(raw, "level", level);
    if (call->is_pair) { /* msprof's timeline gives these two as numbers for such calls */
        td_raw_int_arg(raw, "id", 0);
        td_raw_int_arg(raw, "item_id", (int64_t)call->item);
    } else {
        td_raw_text_arg(raw, "id", is_acl ? type : td_text_of("0"));
        td_raw_text_arg(raw, "item_id", td_raw_hash_name(raw, call->item));
    }
    td_raw_int_arg(raw, "connection_id", call->id);
}

static void add_call(calls *self, const td_raw_call *call) {
    td_raw *raw = self->raw;
    struct level level = level_of(raw, call->level);
    td_text type = td_raw_type_name(raw, call->level, call->type);
    td_event event = td_event_make(TD_API);
    event.op_type =
        call->level == TD_LEVEL_COMMUNICATION ? td_raw_hash_name(raw, call->item) : type;
    event.name = td_raw_format(raw, "%s@%s", level.layer, event.op_type.data);
    event.category = td_text_of(level.word);
    event.start = td_raw_time(&raw->host.clock, call->begin);
    if (call->end != ONE_EDGE)
        event.dur = td_raw_duration(&raw->host.clock, call->begin, call->end);
    add_args(raw, call, event.category, type);
    td_raw_add(raw, &event, "CANN", td_raw_format(raw, "Thread %u", call->thread));
    if (call->begin < call->end && call->end != ONE_EDGE)
        td_raw_push(self->spans, (td_raw_key){call->thread, call->begin, ~call->end}, call);
}

static void read_call(void *context, const td_raw_record *record) {
    calls *self = context;
    const uint8_t *at = record->bytes;
    td_raw_call call = {
        .id = self->raw->next_id++,
        .level = td_u16(at + 2),
        .type = td_u32(at + 4),
        .thread = td_u32(at + 8),
        .begin = td_u64(at + 16),
        .end = td_u64(at + 24),
        .item = td_u64(at + 32),
    };
    if (call.begin == 0) return;
    if (call.end != ONE_EDGE) {
        add_call(self, &call);
        return;
    }
    call.is_pair = true;
    /* Its level, type, thread and request are the bytes from 2 to 16. */
    uint64_t kind = td_hash((td_text){(const char *)at + 2, 14});
    td_raw_push(&self->edges, (td_raw_key){kind, call.item, call.begin}, &call);
}

static void pair_edges(calls *self) {
    td_raw_call call;
    td_raw_call end;
    for (const td_raw_key *next; (next = td_raw_peek(&self->edges));) {
        td_raw_key key = *next;
        if (!td_raw_take(&self->edges, &call)) return;
        next = td_raw_peek(&self->edges);
        if (next && next->a == key.a && next->b == key.b && td_raw_take(&self->edges, &end)) {
            call.end = end.begin;
            call.id = end.id;
        }
        add_call(self, &call);
        td_raw_release(self->raw);
    }
}

void td_raw_read_calls(td_raw *raw, td_raw_queue *spans) {
    calls self = {raw, spans, td_raw_queue_make(raw, sizeof(td_raw_call))};
    td_raw_read(raw, TD_RAW_HOST, TD_API_EVENT, read_call, &self);
    pair_edges(&self);
    td_raw_queue_free(&self.edges);
}
