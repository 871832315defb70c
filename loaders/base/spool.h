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
/* Makes room for `size` bytes after the tail, for a caller that writes them in place. */
int td_spool_reserve(td_spool *spool, size_t size);
/* Drops what was written after the spool had `size`. */
void td_spool_rewind(td_spool *spool, int64_t size);
void td_spool_free(td_spool *spool);

/* Reads from `next`, which may be moved, up to `end`. The rest may start out zeroed. */
typedef struct td_spool_reader {
    const td_spool *spool;
    int64_t next, end;
    size_t stride; /* the bytes to fetch from the file at a time; 0 suits a long run */
    td_buffer window;
    int64_t window_start;
} td_spool_reader;

/* For all that the spool holds. Free its window afterwards. */
static inline td_spool_reader td_spool_reader_of(const td_spool *spool, size_t stride) {
    return (td_spool_reader){spool, .end = td_spool_size(spool), .stride = stride};
}

/* The next `size` bytes, unaligned, and valid until the next call. SQLITE_ROW or SQLITE_DONE. */
int td_spool_read(td_spool_reader *reader, size_t size, const char **bytes);

#endif
