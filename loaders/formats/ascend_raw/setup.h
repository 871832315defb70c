/* What the small files of `host` or of one `device_<N>` say: the chip, the settings, the clock. */
#ifndef TD_RAW_SETUP_H
#define TD_RAW_SETUP_H
#include "loaders/base/error.h"
#include "loaders/base/tuple.h"

enum { TD_CUBE, TD_VECTOR, TD_CORE_KINDS };
enum { TD_RAW_COUNTERS = 8, TD_RAW_WORD = 128 };

typedef struct td_raw_clock {
    int64_t origin_ns; /* Unix time */
    uint64_t origin_tick;
    double mhz;
} td_raw_clock;

typedef struct td_raw_setup {
    int64_t device;    /* or TD_RAW_HOST */
    int64_t rank, pid; /* or TD_NO_INT */
    char job[TD_RAW_WORD], program[TD_RAW_WORD], date[TD_RAW_WORD];
    int64_t begin_ns; /* of the collection */
    td_raw_clock clock;

    bool has_hwts;        /* and aicore, in place of stars_soc and ffts_profile */
    bool has_split_cores; /* cube and vector cores count apart */
    bool has_batches;     /* the driver records when task ids restart */
    bool has_range_tag;   /* mstx ranges have a tag of their own */
    bool is_level0, has_task_counters;
    double core_mhz;
    int64_t cores[TD_CORE_KINDS];
    unsigned events[TD_CORE_KINDS][TD_RAW_COUNTERS]; /* what each counter counts; 0 for nothing */
} td_raw_setup;

bool td_raw_is_setup_file(td_text name);
/* TD_DAMAGED or TD_UNREADABLE if files are missing or unfit, or the chip is not covered. What
 * info.json and start_info tell is filled in even so. */
int td_raw_setup_read(td_raw_setup *setup, td_text collection, int64_t device, td_error *err);

/* Each gives TD_NO_INT for a time months away from the collection, or an end before its start. */
int64_t td_raw_time(const td_raw_clock *clock, uint64_t tick);
int64_t td_raw_duration(const td_raw_clock *clock, uint64_t start, uint64_t end);

#endif
