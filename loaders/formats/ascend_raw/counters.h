/* ffts_profile and aicore: what the cores counted during each kernel. */
#ifndef TD_RAW_COUNTERS_H
#define TD_RAW_COUNTERS_H
#include "loaders/formats/ascend_raw/owners.h"
#include "loaders/formats/ascend_raw/power.h"

typedef struct td_raw_counts {
    bool is_present;
    struct td_raw_core_counts {
        double cycles, counts[TD_RAW_COUNTERS];
    } cores[TD_CORE_KINDS];
    uint32_t blocks[TD_CORE_KINDS];
    double mhz;
} td_raw_counts;

typedef struct td_raw_counters {
    td_raw *raw;
    td_raw_queue kernels, blocks;
    td_raw_frequencies frequencies;
} td_raw_counters;

void td_raw_counters_read(td_raw_counters *counters, td_raw *raw);
/* The counts of a kernel's run. Ask in the order of stream, id, context and time. */
td_raw_counts td_raw_counters_take(td_raw_counters *counters, const td_raw_task *run,
                                   const td_raw_owner *op);
void td_raw_counters_free(td_raw_counters *counters);

#endif
