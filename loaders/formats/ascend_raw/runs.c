#include "loaders/formats/ascend_raw/runs.h"

#include "loaders/formats/ascend_raw/stream.h"
#include "loaders/formats/ascend_raw/task.h"

enum { TASK_START, TASK_END, SUBTASK_START = 34, SUBTASK_END };

typedef struct edge {
    uint64_t tick;
    int64_t gaps; /* before it */
    uint32_t context;
    uint16_t stream, id;
    uint8_t entry_type;
    bool is_end;
} edge;

typedef struct edges {
    td_raw *raw;
    td_raw_queue queue;
} edges;

static void queue_edge(edges *self, edge *next, uint16_t lane) {
    uint64_t task = (uint64_t)next->stream << 48 | (uint64_t)next->id << 32;
    uint64_t part = next->context == TD_RAW_NONE ? TD_RAW_NONE : next->context << 16 | lane;
    next->gaps = self->raw->gaps;
    td_raw_push(&self->queue, (td_raw_key){task | part, next->tick, next->is_end}, next);
}

static void read_stars(void *context, const td_raw_record *record) {
    edges *self = context;
    const uint8_t *at = record->bytes;
    unsigned kind = at[0] & 0x3F;
    bool is_subtask = kind == SUBTASK_START || kind == SUBTASK_END;
    if (kind > TASK_END && !is_subtask) return;
    td_raw_task task = {.entry_type = td_u16(at) >> 10};
    td_raw_unscramble(self->raw, at, &task);
    edge next = {
        .tick = td_u64(at + 8),
        .context = is_subtask ? td_u16(at + 18) : TD_RAW_NONE,
        .stream = task.stream,
        .id = task.id,
        .entry_type = task.entry_type,
        .is_end = kind == TASK_END || kind == SUBTASK_END,
    };
    queue_edge(self, &next, td_u16(at + 22));
}

static void read_hwts(void *context, const td_raw_record *record) {
    const uint8_t *at = record->bytes;
    unsigned kind = at[0] & 7;
    edge next = {
        .tick = td_u64(at + 8),
        .context = TD_RAW_NONE,
        .stream = td_u32(at + 16) & 0x7FF,
        .id = td_u16(at + 6),
        .is_end = kind == TASK_END,
    };
    if (kind <= TASK_END) queue_edge(context, &next, 0);
}

/* `end` is NULL for a run that never ended. */
static void queue_run(td_raw_queue *runs, const edge *start, const edge *end) {
    td_raw_task run = {
        .side = TD_RAN,
        .start = start->tick,
        .end = end ? end->tick : 0,
        .is_finished = end != NULL,
        .context = start->context,
        .device = (uint16_t)runs->raw->device.device,
        .stream = start->stream,
        .id = start->id,
        .entry_type = start->entry_type,
    };
    td_raw_queue_task(runs, &run);
}

/* Pairs each start with its end. After lost records, an end may belong to a later run with the same
 * ids, so it is not used. */
static void pair_edges(td_raw_queue *queue, td_raw_queue *runs) {
    edge start;
    edge next;
    for (const td_raw_key *key; (key = td_raw_peek(queue));) {
        uint64_t task = key->a;
        if (!td_raw_take(queue, &start) || start.is_end) continue;
        key = td_raw_peek(queue);
        bool has_next = key && key->a == task;
        if (has_next && key->c && td_raw_take(queue, &next))
            queue_run(runs, &start, next.gaps == start.gaps ? &next : NULL);
        else if (!has_next || key->b != start.tick)
            queue_run(runs, &start, NULL);
    }
}

void td_raw_read_runs(td_raw *raw, td_raw_queue *runs) {
    edges self = {raw, td_raw_queue_make(raw, sizeof(edge))};
    if (raw->device.has_hwts)
        td_raw_read(raw, raw->device.device, TD_HWTS, read_hwts, &self);
    else
        td_raw_read(raw, raw->device.device, TD_STARS_SOC, read_stars, &self);
    pair_edges(&self.queue, runs);
    td_raw_queue_free(&self.queue);
}
