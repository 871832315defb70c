/* The bytes of a file from first to last, unpacked if it is gzip or zstd and otherwise unchanged:
 * no mark is skipped and no zero is dropped. The file is read, never mapped, since it may shrink.
 * input.h puts a window on these bytes, and binary.h reads a plain file at any offset. */
#ifndef TD_BYTES_H
#define TD_BYTES_H
#include "loaders/base/buffer.h"
#include "loaders/read/meter.h"

typedef struct td_bytes {
    bool is_cut;                  /* the packed stream stopped short */
    struct td_unpacker *unpacker; /* NULL for a plain file */

    bool is_open;
    int descriptor;
    td_meter *meter;
    char magic[4]; /* read to tell the compression, and not yet handed on */
    size_t magic_size;
} td_bytes;

/* `meter` may be NULL. Call td_bytes_close whatever the result. */
int td_bytes_open(td_bytes *bytes, const char *path, td_meter *meter, td_error *err);
/* `*size` is the room on entry, from 1 byte to under 4 GB, and the number of bytes read on return.
 * That may be less than the room anywhere, but is 0 only at the end. */
int td_bytes_read(td_bytes *bytes, char *into, size_t *size, td_error *err);
/* Whether the file is plain and has only zeros, or nothing, from `offset` on. */
bool td_bytes_are_zeros_from(const td_bytes *bytes, int64_t offset);
void td_bytes_close(td_bytes *bytes); /* one that is zeroed may be closed too */

/* Appends a whole file to `contents`. TD_DAMAGED if it has more than `most_mb` MB, and TD_CUT if
 * its packed stream stops short. */
int td_bytes_read_file(const char *path, int most_mb, td_meter *meter, td_buffer *contents,
                       td_error *err);

#endif
