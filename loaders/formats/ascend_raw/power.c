#include "loaders/formats/ascend_raw/power.h"

#include "loaders/formats/ascend_raw/stream.h"
#include "loaders/records/facts.h"

#include <stdlib.h>

enum { FREQUENCY, CORE_VOLTAGE, BUS_VOLTAGE, KINDS };
enum { SAMPLES_IN_RECORD = 55, MOST_FREQUENCIES = 1 << 18 };

static const struct {
    const char *process, *name, *unit;
} series[KINDS] = {
    [FREQUENCY] = {"AI Core Freq", "AI Core Freq", "MHz"},
    [CORE_VOLTAGE] = {"Voltage Info", "Aicore Voltage", "mV"},
    [BUS_VOLTAGE] = {"Voltage Info", "Bus Voltage", "mV"},
};

typedef struct td_raw_sample {
    uint64_t tick;
    double value;
} sample;

typedef struct power {
    td_raw *raw;
    td_raw_frequencies frequencies;
    sample at_begin[KINDS]; /* a value of 0 is unknown */
} power;

static void add_sample(td_raw *raw, uint32_t kind, int64_t ns, double value) {
    td_event event = td_event_make(TD_COUNTER);
    event.name = td_text_of(series[kind].name);
    event.series = td_text_of(series[kind].unit);
    event.device = raw->device.device;
    event.domain = td_raw_format(raw, "NPU %lld", (long long)event.device); /* its label */
    event.start = ns;
    event.value = td_real_bits(value);
    td_raw_add(raw, &event, series[kind].process, td_text_of(""));
}

static void keep_frequency(td_raw *raw, td_raw_frequencies *kept, sample next) {
    kept->has_zero |= next.value == 0;
    if (kept->count == MOST_FREQUENCIES)
        td_raw_warn(raw, TD_WARN_SKIPPED, TD_NO_OFFSET,
                    "core times heed only the first %d changes of frequency", MOST_FREQUENCIES);
    else if (TD_RESERVE(kept->samples, kept->capacity, kept->count + 1))
        kept->samples[kept->count++] = next;
    else
        td_raw_check(raw, SQLITE_NOMEM);
}

static void read_samples(void *context, const td_raw_record *record) {
    power *self = context;
    td_raw *raw = self->raw;
    uint32_t kind = record->stream == TD_LPM_INFO ? td_u32(record->bytes + 4) : FREQUENCY;
    if (kind >= KINDS) return;
    for (size_t i = 0; i < td_u32(record->bytes) && i < SAMPLES_IN_RECORD; i++) {
        const uint8_t *at = record->bytes + 8 + 16 * i;
        sample next = {td_u64(at), td_u32(at + 8)};
        int64_t ns = td_raw_time(&raw->device.clock, next.tick);
        if (kind == FREQUENCY) keep_frequency(raw, &self->frequencies, next);
        if (ns == TD_NO_INT || ns > raw->device.begin_ns)
            add_sample(raw, kind, ns, next.value);
        else if (next.tick >= self->at_begin[kind].tick)
            self->at_begin[kind] = next;
    }
}

static int compare_ticks(const void *a, const void *b) {
    const sample *left = a;
    const sample *right = b;
    return (left->tick > right->tick) - (left->tick < right->tick);
}

td_raw_frequencies td_raw_read_power(td_raw *raw) {
    const td_raw_setup *device = &raw->device;
    power self = {raw, .frequencies.nominal_mhz = device->core_mhz};
    if (!device->has_hwts) self.at_begin[FREQUENCY].value = device->core_mhz;
    td_raw_read(raw, device->device, TD_LPM_INFO, read_samples, &self);
    td_raw_read(raw, device->device, TD_LPM_FREQ, read_samples, &self);
    for (uint32_t kind = 0; kind < KINDS; kind++)
        if (self.at_begin[kind].value > 0)
            add_sample(raw, kind, device->begin_ns, self.at_begin[kind].value);
    if (self.frequencies.count > 0)
        qsort(self.frequencies.samples, self.frequencies.count, sizeof(sample), compare_ticks);
    return self.frequencies;
}

/* As in msprof, the nominal frequency is used throughout if any sample is 0. */
double td_raw_mhz_at(const td_raw_frequencies *frequencies, uint64_t tick) {
    size_t earlier = 0;
    for (size_t later = frequencies->has_zero ? 0 : frequencies->count; earlier < later;) {
        size_t middle = earlier + (later - earlier) / 2;
        if (frequencies->samples[middle].tick <= tick)
            earlier = middle + 1;
        else
            later = middle;
    }
    return earlier > 0 ? frequencies->samples[earlier - 1].value : frequencies->nominal_mhz;
}
