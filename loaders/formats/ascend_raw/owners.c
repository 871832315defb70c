#include "loaders/formats/ascend_raw/owners.h"

#include "loaders/formats/ascend_raw/calls.h"
#include "loaders/formats/ascend_raw/names.h"
#include "loaders/formats/ascend_raw/stream.h"

enum { DEEPEST = 16, TENSORS_IN_RECORD = 5, CONTEXTS_IN_RECORD = 55, MOST_TENSOR_BYTES = 1 << 18 };
enum { MODEL, NODE, COMMUNICATION, OTHER, LEVELS };
enum { COMPACT_BYTES = 64, ADDITIONAL_BYTES = 256 };

/* A queued host record. Only as many of `bytes` are queued as its stream's records have. */
typedef struct detail {
    td_raw_stream stream;
    bool is_static;
    uint8_t bytes[ADDITIONAL_BYTES];
} detail;

typedef struct span {
    td_raw_call call;
    struct td_raw_description is;
    td_buffer contexts, tensors;
    uint32_t tasks, transfers; /* so far; only the transfers without a context count */
} span;

typedef struct sweep {
    td_raw *raw;
    td_raw_queue *spans, *launches;
    td_raw_queue compact, additional;
    span open[LEVELS][DEEPEST];
    int depths[LEVELS];
} sweep;

static int level_of(uint32_t number) {
    if (number == TD_LEVEL_MODEL) return MODEL;
    if (number == TD_LEVEL_NODE) return NODE;
    return number == TD_LEVEL_COMMUNICATION ? COMMUNICATION : OTHER;
}

static span *innermost(sweep *self, int level) {
    return self->depths[level] > 0 ? &self->open[level][self->depths[level] - 1] : NULL;
}

static void close_span(sweep *self, int level) {
    span *done = &self->open[level][--self->depths[level]];
    if (done->contexts.failed || done->tensors.failed) td_raw_check(self->raw, SQLITE_NOMEM);
    if (done->tasks > 0)
        td_raw_put(self->raw, (td_raw_note){TD_RAW_OWNER, .a = (uint64_t)done->call.id},
                   TD_TUPLE(td_txt(TD_KEY(done->is)), td_txt(td_buffer_text(&done->contexts)),
                            td_txt(td_buffer_text(&done->tensors))));
    td_buffer_free(&done->contexts);
    td_buffer_free(&done->tensors);
}

static void close_spans(sweep *self, int level, uint64_t thread, uint64_t before) {
    for (const span *last; (last = innermost(self, level)); close_span(self, level))
        if (last->call.thread == thread && last->call.end >= before) return;
}

/* Advances the sweep to `stamp` on `thread`, so that exactly the spans around it are open. */
static void advance(sweep *self, uint64_t thread, uint64_t stamp) {
    td_raw_key until = {thread, stamp, UINT64_MAX};
    td_raw_call call;
    for (const td_raw_key *next; (next = td_raw_peek(self->spans));) {
        if (td_raw_key_compare(next, &until) > 0 || !td_raw_take(self->spans, &call)) break;
        int level = level_of(call.level);
        close_spans(self, level, call.thread, call.end);
        if (self->depths[level] == DEEPEST) close_span(self, level);
        self->open[level][self->depths[level]++] = (span){.call = call};
    }
    for (int level = 0; level < LEVELS; level++)
        close_spans(self, level, thread, stamp);
}

static void find_owners(sweep *self, td_raw_launch *launch) {
    span *model = innermost(self, MODEL);
    span *node = innermost(self, NODE);
    span *communication = innermost(self, COMMUNICATION);
    span *op = node ? node : communication;
    const span *caller = op ? op : innermost(self, OTHER);
    launch->model = model ? model->call.item : TD_RAW_NONE;
    launch->node = node ? node->call.id : TD_NO_INT;
    launch->communication = communication ? communication->call.id : TD_NO_INT;
    launch->call = caller ? caller->call.id : TD_NO_INT;
    launch->stamp = op ? op->call.begin : 0;
    launch->name = op ? op->call.item : 0;
    if (node) node->tasks++;
    if (!communication) return;
    launch->ordinal = communication->tasks++;
    launch->is_master = td_text_is(
        td_raw_type_name(self->raw, TD_LEVEL_COMMUNICATION, communication->call.type), "master");
}

static void add_task(sweep *self, const detail *track) {
    const uint8_t *at = track->bytes;
    td_text type = td_raw_type_name(self->raw, TD_LEVEL_RUNTIME, td_u64(at + 32));
    if (td_text_is(type, "MAINTENANCE")) return;
    td_raw_task task = {
        .side = TD_LAUNCHED,
        .start = td_u64(at + 16),
        .device = td_u16(at + 24),
        .stream = td_u16(at + 26),
        .id = td_u16(at + 28),
        .is_flip = td_text_is(type, "FLIP_TASK"),
        .is_wrap = td_u16(at + 30) != TD_RAW_DESTROYED,
        .launch.is_known = true,
        .launch.type = td_u64(at + 32),
        .launch.binary = td_u64(at + 40),
        .launch.is_static = track->is_static,
        .launch.is_mix = td_text_starts_with(type, "KERNEL_MIX_"),
        .launch.is_aicpu = td_text_is(type, "KERNEL_AICPU"),
    };
    if (!task.is_flip) find_owners(self, &task.launch);
    task.launch.is_kernel = task.launch.communication == TD_NO_INT &&
                            (td_text_starts_with(type, "KERNEL") ||
                             td_text_is(type, "STARS_COMMON") || td_text_is(type, "FFTS_PLUS")) &&
                            td_raw_kernel_name(self->raw, &task.launch).data;
    td_raw_queue_task(self->launches, &task);
}

static void attach_operator(span *owner, const detail *info) {
    const uint8_t *at = info->bytes;
    owner->is.is_operator = true;
    owner->is.is_static = info->is_static;
    owner->is.core = td_u32(at + 32);
    owner->is.op_type = td_u64(at + 36);
    owner->is.blocks = td_u16(at + 44);
    owner->is.mix_blocks = owner->is.blocks * td_u16(at + 46);
    owner->is.is_hf32 = td_u32(at + 48) != 0;
}

static void attach_collective(span *owner, const uint8_t *at) {
    owner->is.is_collective = true;
    owner->is.dtype = at[25];
    owner->is.algorithm = td_u64(at + 26);
    owner->is.count = td_u64(at + 34);
    owner->is.group = td_u64(at + 42);
}

/* Tensors and contexts are both a count and then a list. */
static void attach_list(td_buffer *list, const uint8_t *at, size_t most, size_t item_size) {
    size_t count = td_u32(at + 32);
    td_buffer_add_bytes(list, at + 36, (count < most ? count : most) * item_size);
}

static void attach_transfer(td_raw *raw, span *owner, const uint8_t *at) {
    td_raw_transfer transfer = {
        .name = td_u64(at + 24),
        .group = td_u64(at + 40),
        .src = td_u32(at + 48),
        .dst = td_u32(at + 52),
        .ranks = td_u32(at + 56),
        .plane = td_u32(at + 64),
        .notify = td_u64(at + 72),
        .bytes = td_u64(at + 112),
        .dtype = td_u32(at + 124),
        .link = td_u32(at + 128),
        .transport = td_u32(at + 132),
        .rdma = td_u32(at + 136),
    };
    uint64_t estimate = td_u64(at + 88);
    memcpy(&transfer.estimate_us, &estimate, sizeof estimate);
    uint32_t context = td_u32(at + 68);
    uint32_t ordinal = context == TD_RAW_NONE ? owner->transfers++ : 0;
    td_raw_put(raw, (td_raw_note){TD_RAW_COMM_TASK, (uint64_t)owner->call.id, context, ordinal},
               TD_TUPLE(td_txt(TD_KEY(transfer))));
}

static void attach(sweep *self, const detail *record) {
    const uint8_t *at = record->bytes;
    span *owner = innermost(self, level_of(td_u16(at + 2)));
    if (!owner) return;
    switch (record->stream) {
    case TD_NODE_BASIC_INFO:
        attach_operator(owner, record);
        break;
    case TD_HCCL_OP_INFO:
        attach_collective(owner, at);
        break;
    case TD_HCCL_INFO:
        attach_transfer(self->raw, owner, at);
        break;
    case TD_CONTEXT_ID_INFO:
        owner->contexts.size = 0;
        attach_list(&owner->contexts, at, CONTEXTS_IN_RECORD, sizeof(uint32_t));
        break;
    default:
        if (owner->tensors.size < MOST_TENSOR_BYTES)
            attach_list(&owner->tensors, at, TENSORS_IN_RECORD, TD_RAW_TENSOR_BYTES);
        else
            td_raw_warn(self->raw, TD_WARN_SKIPPED, TD_NO_OFFSET,
                        "an operator has more than %d tensors, and loses the rest",
                        MOST_TENSOR_BYTES / TD_RAW_TENSOR_BYTES);
    }
}

static void queue_detail(void *context, const td_raw_record *record) {
    sweep *self = context;
    detail copy = {record->stream, record->is_static, {0}};
    memcpy(copy.bytes, record->bytes, record->size);
    td_raw_push(record->size == COMPACT_BYTES ? &self->compact : &self->additional,
                (td_raw_key){td_u32(copy.bytes + 8), td_u64(copy.bytes + 16), 0}, &copy);
}

static bool take_detail(sweep *self, detail *next) {
    const td_raw_key *compact = td_raw_peek(&self->compact);
    const td_raw_key *additional = td_raw_peek(&self->additional);
    bool is_compact = compact && (!additional || td_raw_key_compare(compact, additional) <= 0);
    return td_raw_take(is_compact ? &self->compact : &self->additional, next);
}

void td_raw_find_owners(td_raw *raw, td_raw_queue *spans, td_raw_queue *launches) {
    static const td_raw_stream streams[] = {TD_TASK_TRACK,  TD_NODE_BASIC_INFO, TD_HCCL_OP_INFO,
                                            TD_TENSOR_INFO, TD_CONTEXT_ID_INFO, TD_HCCL_INFO};
    sweep self = {
        .raw = raw,
        .spans = spans,
        .launches = launches,
        .compact = td_raw_queue_make(raw, offsetof(detail, bytes) + COMPACT_BYTES),
        .additional = td_raw_queue_make(raw, sizeof(detail)),
    };
    for (size_t i = 0; i < TD_COUNT(streams); i++)
        td_raw_read(raw, TD_RAW_HOST, streams[i], queue_detail, &self);
    for (detail next; take_detail(&self, &next); td_raw_release(raw)) {
        advance(&self, td_u32(next.bytes + 8), td_u64(next.bytes + 16));
        if (next.stream == TD_TASK_TRACK)
            add_task(&self, &next);
        else
            attach(&self, &next);
    }
    advance(&self, UINT64_MAX, 0); /* no thread has this id, so all spans close */
    td_raw_queue_free(&self.compact);
    td_raw_queue_free(&self.additional);
}

td_raw_owner td_raw_owner_of(td_raw *raw, int64_t call) {
    td_raw_owner owner = {0};
    td_field fields[3];
    if (call == TD_NO_INT || !td_raw_get(raw, (td_raw_note){TD_RAW_OWNER, .a = (uint64_t)call},
                                         fields, TD_COUNT(fields)))
        return owner;
    memcpy(&owner.is, fields[0].text.data, sizeof owner.is);
    owner.contexts = fields[1].text;
    owner.tensors = fields[2].text;
    return owner;
}

/* Tasks without a context are paired with the hccl_info records in order. */
bool td_raw_transfer_of(td_raw *raw, const td_raw_task *task, td_raw_transfer *transfer) {
    td_raw_note key = {TD_RAW_COMM_TASK, (uint64_t)task->launch.communication, task->context,
                       task->context == TD_RAW_NONE ? task->launch.ordinal : 0};
    td_field found;
    if (!td_raw_get(raw, key, &found, 1)) return false;
    memcpy(transfer, found.text.data, sizeof *transfer);
    return true;
}
