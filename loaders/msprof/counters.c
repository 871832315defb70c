/* ffts_profile and aicore: what the cores counted during each kernel. lpm: how fast they ran. */
#include "loaders/base/number.h"
#include "loaders/msprof/stages.h"
#include "loaders/records/facts.h"

#include <stdlib.h>

enum { PER_KERNEL = 40, PER_BLOCK = 41, MODE_WITH_CONTEXT = 4 };
enum { SAMPLES_IN_RECORD = 55, MOST_FREQUENCIES = 1 << 18 };

typedef struct td_raw_frequency {
    uint64_t tick;
    uint32_t mhz;
} frequency;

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

static void keep_frequency(td_raw_counters *self, frequency sample) {
    self->has_bad_frequency |= sample.mhz == 0;
    if (self->frequency_count == MOST_FREQUENCIES)
        td_raw_warn(self->raw, TD_WARN_SKIPPED, TD_NO_OFFSET,
                    "core times heed only the first %d changes of frequency", MOST_FREQUENCIES);
    else if (TD_RESERVE(self->frequencies, self->frequency_capacity, self->frequency_count + 1))
        self->frequencies[self->frequency_count++] = sample;
    else
        td_raw_check(self->raw, SQLITE_NOMEM);
}

static void read_samples(void *context, const td_raw_record *record) {
    static const struct {
        const char *process, *name, *unit;
    } series[] = {{"AI Core Freq", "AI Core Freq", "MHz"},
                  {"Voltage Info", "Aicore Voltage", "mV"},
                  {"Voltage Info", "Bus Voltage", "mV"}};
    td_raw_counters *self = context;
    td_raw *raw = self->raw;
    uint32_t kind = record->stream == TD_LPM_INFO ? td_u32(record->bytes + 4) : 0;
    if (kind >= TD_COUNT(series)) return;
    for (size_t i = 0; i < td_u32(record->bytes) && i < SAMPLES_IN_RECORD; i++) {
        const uint8_t *at = record->bytes + 8 + 16 * i;
        if (kind == 0) keep_frequency(self, (frequency){td_u64(at), td_u32(at + 8)});
        td_event event = td_event_make(TD_COUNTER);
        event.name = td_text_of(series[kind].name);
        event.series = td_text_of(series[kind].unit);
        event.device = raw->device.device;
        event.start = td_raw_time(&raw->device.clock, td_u64(at));
        event.value = td_real_bits(td_u32(at + 8));
        td_raw_add(raw, &event, series[kind].process, td_text_of(""));
    }
}

static int compare_frequencies(const void *a, const void *b) {
    return td_compare_ints((int64_t)((const frequency *)a)->tick,
                           (int64_t)((const frequency *)b)->tick);
}

void td_raw_counters_read(td_raw_counters *counters, td_raw *raw) {
    *counters = (td_raw_counters){
        .raw = raw,
        .kernels = td_raw_queue_make(raw, sizeof(reading)),
        .blocks = td_raw_queue_make(raw, sizeof(reading)),
    };
    int64_t device = raw->device.device;
    td_raw_read(raw, device, TD_LPM_INFO, read_samples, counters);
    td_raw_read(raw, device, TD_LPM_FREQ, read_samples, counters);
    if (counters->frequency_count > 0)
        qsort(counters->frequencies, counters->frequency_count, sizeof(frequency),
              compare_frequencies);

    td_raw_stream stream = raw->device.has_hwts ? TD_AICORE : TD_FFTS_PROFILE;
    if (raw->device.has_task_counters)
        td_raw_read(raw, device, stream, stream == TD_AICORE ? read_aicore : read_ffts, counters);
    else if (td_raw_has(raw, device, stream))
        td_raw_warn(raw, TD_WARN_SKIPPED, TD_NO_OFFSET,
                    "the sample-based counters of device %lld are not covered", (long long)device);
}

static double frequency_at(const td_raw_counters *self, uint64_t tick) {
    size_t earlier = 0;
    for (size_t later = self->has_bad_frequency ? 0 : self->frequency_count; earlier < later;) {
        size_t middle = earlier + (later - earlier) / 2;
        if (self->frequencies[middle].tick <= tick)
            earlier = middle + 1;
        else
            later = middle;
    }
    return earlier > 0 ? self->frequencies[earlier - 1].mhz : self->raw->device.core_mhz;
}

/* Readings go to the runs with their ids in order. Once records have been lost that order proves
 * nothing, so then a reading must also overlap its run. */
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
    counts.mhz = frequency_at(counters, whole.end ? whole.end : run->end);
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
    free(counters->frequencies);
}
