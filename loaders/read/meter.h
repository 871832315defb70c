/* What the readers of one load share with the thread that waits for them. */
#ifndef TD_METER_H
#define TD_METER_H
#include "loaders/read/lenient/json_repair.h"

#include <stdatomic.h>

typedef struct td_meter {
    atomic_int_fast64_t bytes_read;
    atomic_bool cancelled;
    const char
        *encoding; /* iconv's name for that of text without a byte-order mark; NULL is UTF-8 */
    /* Called before a window grows large, so that one thread at a time has one. May be NULL. */
    void (*await_turn)(void);
    /* Counts repairs to the file that the calling thread reads. If NULL, nothing is repaired. */
    int (*note_repairs)(td_repair_kind kind, int64_t offset, int64_t count);
} td_meter;

#endif
