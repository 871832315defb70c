/* Bytes that are written once and read again later. They stay in memory up to a budget, and go to
 * an unnamed temporary file beyond it. */
#ifndef TD_SPOOL_H
#define TD_SPOOL_H
#include "loaders/base/buffer.h"

typedef struct td_spool {
    size_t budget;
    td_error *err;
    td_buffer tail; /* what follows the bytes in the file */
    int64_t on_disk;
    bool has_file;
    int descriptor;
} td_spool;

static inline int64_t td_spool_size(const td_spool *spool) {
    return spool->on_disk + (int64_t)spool->tail.size;
}

int td_spool_write(td_spool *spool, td_text bytes);
/* Drops what was written after the spool had `size`. */
void td_spool_rewind(td_spool *spool, int64_t size);
void td_spool_free(td_spool *spool);

/* Reads from `next` up to `end`. The rest starts out zeroed. */
typedef struct td_spool_reader {
    const td_spool *spool;
    int64_t next, end;
    td_buffer window;
    int64_t window_start;
} td_spool_reader;

/* The next `size` bytes, unaligned, and valid until the next call. SQLITE_ROW or SQLITE_DONE. */
int td_spool_read(td_spool_reader *reader, size_t size, const char **bytes);

#endif
