#include "loaders/formats/ascend_raw/metrics.h"

#include <math.h>

enum { VEC, MAC, SCALAR, MTE1, MTE2, MTE3, FIXPIPE, PIPES };
enum { ICACHE_REQUESTS = 0x54, ICACHE_MISSES = 0x55, VEC_EXECUTING = 0x12c, MOST_EVENTS = 5 };

/* The hardware events that count each pipe's cycles. A collection uses one way of counting a pipe,
 * which may take two counters. */
static const struct {
    const char *name;
    bool is_in[TD_CORE_KINDS];
    unsigned events[MOST_EVENTS];
} pipes[PIPES] = {
    [VEC] = {"vec", {false, true}, {0x8, VEC_EXECUTING}},
    [MAC] = {"mac", {true, false}, {0xa, 0x416, 0x417, 0x49, 0x4a}},
    [SCALAR] = {"scalar", {true, true}, {0x9}},
    [MTE1] = {"mte1", {true, false}, {0xb, 0x302}},
    [MTE2] = {"mte2", {true, true}, {0xc}},
    [MTE3] = {"mte3", {true, true}, {0xd}},
    [FIXPIPE] = {"fixpipe", {true, false}, {0x303}},
};

/* The counts of one kind of core. */
typedef struct metrics {
    td_raw *raw;
    const unsigned *events;
    const struct td_raw_core_counts *counted;
    const char *prefix;
} metrics;

/* -1 if none of the `wanted` events was counted. */
static double count_of(const metrics *self, const unsigned wanted[MOST_EVENTS]) {
    double sum = -1;
    for (int i = 0; i < TD_RAW_COUNTERS; i++)
        for (int w = 0; w < MOST_EVENTS && wanted[w]; w++)
            if (self->events[i] == wanted[w]) sum = fmax(sum, 0) + self->counted->counts[i];
    return sum;
}

static double count_of_one(const metrics *self, unsigned event) {
    return count_of(self, (const unsigned[MOST_EVENTS]){event});
}

static double share(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static const char *key(const metrics *self, char room[TD_RAW_WORD], const char *name,
                       const char *suffix) {
    stpcpy(stpcpy(stpcpy(room, self->prefix), name), suffix);
    return room;
}

static void add_count(const metrics *self, const char *name, double count) {
    char room[TD_RAW_WORD];
    if (count < 0x1p63) td_raw_int_arg(self->raw, key(self, room, name, ""), (int64_t)count);
}

static void add_pipes(const metrics *self, int core, double core_us) {
    td_raw *raw = self->raw;
    char room[TD_RAW_WORD];
    bool is_split = raw->device.has_split_cores;
    bool is_executing = !is_split && count_of_one(self, VEC_EXECUTING) >= 0;
    double shown[PIPES] = {0};
    for (int pipe = 0; pipe < PIPES; pipe++) {
        double count = count_of(self, pipes[pipe].events);
        if (count < 0 || (is_split && !pipes[pipe].is_in[core])) continue;
        const char *name = pipes[pipe].name;
        double ratio = share(count, self->counted->cycles);
        td_raw_real_arg(raw, key(self, room, name, is_executing ? "_exe_time(us)" : "_time(us)"),
                        ratio * core_us);
        td_raw_real_arg(raw, key(self, room, name, is_executing ? "_exe_ratio" : "_ratio"), ratio);
        shown[pipe] = round(ratio * 1000);
    }
    double requests = count_of_one(self, ICACHE_REQUESTS);
    if (requests >= 0)
        td_raw_real_arg(raw, key(self, room, "icache_miss_rate", ""),
                        share(count_of_one(self, ICACHE_MISSES), requests));
    /* The vendor divides the rounded ratios. */
    if (!is_split)
        td_raw_real_arg(raw, "memory_bound", share(shown[MTE2], fmax(shown[MAC], shown[VEC])));
}

/* Cycles are summed over the blocks, which run in waves of as many as there are cores. */
static double core_microseconds(const td_raw *raw, const td_raw_counts *counts, int core) {
    double blocks = counts->blocks[core];
    double waves = ceil(share(blocks, (double)raw->device.cores[core]));
    return share(share(counts->cores[core].cycles, counts->mhz), blocks) * waves;
}

static void add_core(td_raw *raw, const td_raw_counts *counts, int core, const char *prefix) {
    metrics self = {raw, raw->device.events[core], &counts->cores[core], prefix};
    double core_us = core_microseconds(raw, counts, core);
    td_raw_real_arg(raw, core == TD_CUBE ? "aicore_time(us)" : "aiv_time(us)", core_us);
    add_count(&self, "total_cycles", self.counted->cycles);
    if (count_of(&self, pipes[SCALAR].events) >= 0) {
        add_pipes(&self, core, core_us);
        return;
    }
    /* The metrics are not those of the pipes, so each count is given under its event number. */
    for (int i = 0; i < TD_RAW_COUNTERS && self.events[i]; i++)
        add_count(&self, td_raw_format(raw, "0x%x", self.events[i]).data, self.counted->counts[i]);
}

void td_raw_metric_args(td_raw *raw, const td_raw_counts *counts, int64_t duration) {
    if (!counts->is_present) return;
    add_core(raw, counts, TD_CUBE, raw->device.has_split_cores ? "aic_" : "");
    if (!raw->device.has_split_cores) return;
    add_core(raw, counts, TD_VECTOR, "aiv_");
    /* The vendor takes the nominal frequency here. */
    double offered =
        raw->device.core_mhz * (double)raw->device.cores[TD_CUBE] * (double)duration / 1000;
    td_raw_real_arg(raw, "cube_utilization(%)",
                    100 * share(counts->cores[TD_CUBE].cycles, offered));
}
