#include "loaders/formats/ascend_raw/counters.h"

#include "loaders/formats/ascend_raw/power.h"
#include "loaders/formats/ascend_raw/stream.h"
#include "loaders/formats/ascend_raw/task.h"

#include <stdlib.h>

enum { PER_KERNEL = 40, PER_BLOCK = 41, MODE_WITH_CONTEXT = 4 };

typedef struct reading {
    struct td_raw_core_counts counted;
    uint64_t start, end; /* ticks, or 0 if the chip tells none */
    int core;
    bool has_overflowed;
} reading;

static td_raw_key key_of(const td_raw_task *task) {
    return (td_raw_key){task->stream, task->id, task->context};
}

static struct td_raw_core_counts read_counts(const uint8_t *cycles, const uint8_t *counts) {
    struct td_raw_core_counts counted = {.cycles = (double)td_u64(cycles)};
    for (size_t i = 0; i < TD_RAW_COUNTERS; i++)
        counted.counts[i] = (double)td_u64(counts + i * sizeof(uint64_t));
    return counted;
}

static void read_ffts(void *context, const td_raw_record *record) {
    td_raw_counters *self = context;
    const uint8_t *at = record->bytes;
    unsigned kind = at[0] & 0x3F;
    unsigned mode = td_u16(at + 20) >> 13;
    if (kind != PER_KERNEL && kind != PER_BLOCK) return;
    td_raw_task task = {.context = mode == MODE_WITH_CONTEXT ? td_u16(at + 18) : TD_RAW_NONE};
    td_raw_unscramble(self->raw, at, &task);

    bool is_cube =
        mode == 0 || mode == 5 || (mode == MODE_WITH_CONTEXT && (at[16] == 0 || at[16] == 6));
    if (kind == PER_BLOCK) is_cube = !(at[20] & 1);
    reading next = {
        .counted = read_counts(at + 32, at + 48),
        .start = td_u64(at + 112),
        .end = td_u64(at + 120),
        .core = is_cube || !self->raw->device.has_split_cores ? TD_CUBE : TD_VECTOR,
        .has_overflowed = kind == PER_KERNEL && td_u16(at + 16) & 1 << 10,
    };
    td_raw_push(kind == PER_KERNEL ? &self->kernels : &self->blocks, key_of(&task), &next);
}

static void read_aicore(void *context, const td_raw_record *record) {
    td_raw_counters *self = context;
    const uint8_t *at = record->bytes;
    td_raw_task task = {
        .stream = td_u32(at + 96) & 0x7FF, .id = td_u16(at + 6), .context = TD_RAW_NONE};
    reading next = {.counted = read_counts(at + 16, at + 32), .core = TD_CUBE};
    td_raw_push(&self->kernels, key_of(&task), &next);
}

void td_raw_counters_read(td_raw_counters *counters, td_raw *raw) {
    *counters = (td_raw_counters){
        .raw = raw,
        .kernels = td_raw_queue_make(raw, sizeof(reading)),
        .blocks = td_raw_queue_make(raw, sizeof(reading)),
        .frequencies = td_raw_read_power(raw),
    };
    int64_t device = raw->device.device;
    td_raw_stream stream = raw->device.has_hwts ? TD_AICORE : TD_FFTS_PROFILE;
    if (raw->device.has_task_counters)
        td_raw_read(raw, device, stream, stream == TD_AICORE ? read_aicore : read_ffts, counters);
    else if (td_raw_has(raw, device, stream))
        td_raw_warn(raw, TD_WARN_SKIPPED, TD_NO_OFFSET,
                    "the sample-based counters of device %lld are not covered", (long long)device);
}

/* Readings are paired in order with the runs that have their ids. If records were lost, the order
 * is unreliable, so a reading must then also overlap its run in time. */
static bool take_reading(td_raw_queue *queue, const td_raw_task *run, reading *next) {
    td_raw_key wanted = key_of(run);
    for (const td_raw_key *key; (key = td_raw_peek(queue)); td_raw_take(queue, NULL)) {
        int order = td_raw_key_compare(key, &wanted);
        memcpy(next, queue->head.item, sizeof *next); /* it may have to stay for a later run */
        if (order == 0 && queue->raw->gaps > 0 && next->end != 0)
            order = (next->start > run->end) - (next->end < run->start);
        if (order >= 0) return order == 0 && td_raw_take(queue, NULL);
    }
    return false;
}

/* The other core of a MIX kernel is counted block by block. */
static void add_blocks(td_raw_counters *self, const td_raw_task *run, int core,
                       td_raw_counts *sum) {
    reading block;
    for (uint32_t left = sum->blocks[core]; left > 0 && take_reading(&self->blocks, run, &block);) {
        if (block.core != core) continue;
        sum->cores[core].cycles += block.counted.cycles;
        for (int i = 0; i < TD_RAW_COUNTERS; i++)
            sum->cores[core].counts[i] += block.counted.counts[i];
        left--;
    }
}

td_raw_counts td_raw_counters_take(td_raw_counters *counters, const td_raw_task *run,
                                   const td_raw_owner *op) {
    td_raw_counts counts = {0};
    reading whole;
    if (!take_reading(&counters->kernels, run, &whole)) return counts;
    int other = whole.core == TD_CUBE ? TD_VECTOR : TD_CUBE;
    counts.is_present = !whole.has_overflowed;
    counts.mhz = td_raw_mhz_at(&counters->frequencies, whole.end ? whole.end : run->end);
    counts.cores[whole.core] = whole.counted;
    if (counters->raw->device.is_level0) return counts;
    counts.blocks[whole.core] = op->is.blocks;
    counts.blocks[other] = op->is.mix_blocks;
    add_blocks(counters, run, other, &counts);
    return counts;
}

void td_raw_counters_free(td_raw_counters *counters) {
    td_raw_queue_free(&counters->kernels);
    td_raw_queue_free(&counters->blocks);
    free(counters->frequencies.samples);
}
