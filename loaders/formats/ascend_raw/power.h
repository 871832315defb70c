/* lpmInfoConv and lpmFreqConv: the changes of a device's frequency and voltages. The device keeps
 * them from long before the collection; of those, only the state at its begin becomes a sample. */
#ifndef TD_RAW_POWER_H
#define TD_RAW_POWER_H
#include "loaders/formats/ascend_raw/decoder.h"

typedef struct td_raw_frequencies {
    struct td_raw_sample *samples;
    size_t count, capacity;
    double nominal_mhz;
    bool has_zero;
} td_raw_frequencies;

/* Adds the samples of frequency and voltage, and returns the former. Free its `samples`. */
td_raw_frequencies td_raw_read_power(td_raw *raw);
double td_raw_mhz_at(const td_raw_frequencies *frequencies, uint64_t tick);

#endif
