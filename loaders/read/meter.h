/* What the readers of one load share with the thread that waits for them. */
#ifndef TD_METER_H
#define TD_METER_H
#include "loaders/read/lenient/json_repair.h"

#include <stdatomic.h>
#include <stddef.h>

typedef struct td_meter {
    atomic_int_fast64_t bytes_read;
    atomic_bool cancelled;
    const char
        *encoding; /* iconv's name for that of text without a byte-order mark; NULL is UTF-8 */
    /* Called before so many bytes of input are held at once, so that one thread at a time has a
     * large window. Reading must end with its result unless that is SQLITE_OK. May be NULL. */
    int (*await_turn)(size_t bytes);
    /* Counts repairs to the file that the calling thread reads. If NULL, nothing is repaired. */
    int (*note_repairs)(td_repair_kind kind, int64_t offset, int64_t count);
} td_meter;

/* `meter` may be NULL. */
static inline int td_meter_await_turn(const td_meter *meter, size_t bytes) {
    return meter && meter->await_turn ? meter->await_turn(bytes) : SQLITE_OK;
}

#endif
