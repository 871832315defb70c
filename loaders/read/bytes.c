#include "loaders/read/bytes.h"

#include "loaders/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BLOCK_SIZE = 96 << 10,
    GZIP_HEADER = 16,
    /* Traces shrink some 10 to 50 times, and deflate can do 1032. */
    HIGHEST_RATIO = 500,
    UNPACKED_AT_ANY_RATIO = 64 << 20,
};

struct td_gzip {
    z_stream stream;
    bool between_members;
    int64_t packed_size, unpacked_size; /* so far */
    unsigned char packed[BLOCK_SIZE];
};

static int read_raw(td_bytes *bytes, void *into, size_t *size, td_error *err) {
    ssize_t count;
    do {
        count = read(bytes->descriptor, into, *size);
    } while (count < 0 && errno == EINTR);
    if (count < 0) return td_fail_errno(err, TD_UNREADABLE, "cannot be read");
    if (bytes->meter) bytes->meter->bytes_read += count;
    *size = (size_t)count;
    return SQLITE_OK;
}

static int read_gzip(td_bytes *bytes, char *into, size_t *size, td_error *err) {
    struct td_gzip *gzip = bytes->gzip;
    z_stream *stream = &gzip->stream;
    stream->next_out = (unsigned char *)into;
    stream->avail_out = (unsigned)*size;
    while (stream->avail_out == *size) {
        if (stream->avail_in == 0) {
            size_t count = sizeof gzip->packed;
            int rc = read_raw(bytes, gzip->packed, &count, err);
            if (rc != SQLITE_OK) return rc;
            stream->next_in = gzip->packed;
            stream->avail_in = (unsigned)count;
            gzip->packed_size += (int64_t)count;
        }
        if (gzip->between_members && stream->avail_in == 0) break;
        if (gzip->between_members && *stream->next_in == 0) { /* padding, as on a tape */
            stream->next_in++;
            stream->avail_in--;
            continue;
        }

        int status = inflate(stream, Z_NO_FLUSH);
        gzip->between_members = status == Z_STREAM_END;
        if (gzip->between_members) status = inflateReset(stream);
        bytes->is_cut = status == Z_BUF_ERROR;
        if (bytes->is_cut) break;
        if (status == Z_MEM_ERROR) return SQLITE_NOMEM;
        if (status != Z_OK)
            return td_fail_at(err, TD_DAMAGED,
                              gzip->unpacked_size + ((char *)stream->next_out - into),
                              "the gzip stream is damaged (%s)", stream->msg ? stream->msg : "?");
    }
    *size -= stream->avail_out;
    gzip->unpacked_size += (int64_t)*size;
    if (gzip->unpacked_size <= UNPACKED_AT_ANY_RATIO ||
        gzip->unpacked_size / HIGHEST_RATIO <= gzip->packed_size - stream->avail_in)
        return SQLITE_OK;
    return td_fail_at(err, TD_DAMAGED, gzip->unpacked_size,
                      "the gzip stream is beyond a limit: it unpacks to more than %d times its "
                      "size; to load it all the same, unpack it first",
                      HIGHEST_RATIO);
}

static int start_gzip(td_bytes *bytes) {
    struct td_gzip *gzip = calloc(1, sizeof *gzip);
    if (!gzip || inflateInit2(&gzip->stream, GZIP_HEADER + MAX_WBITS) != Z_OK) {
        free(gzip);
        return SQLITE_NOMEM;
    }
    gzip->stream.next_in = memcpy(gzip->packed, bytes->magic, bytes->magic_size);
    gzip->stream.avail_in = (unsigned)bytes->magic_size;
    gzip->packed_size = (int64_t)bytes->magic_size;
    bytes->gzip = gzip;
    return SQLITE_OK;
}

int td_bytes_open(td_bytes *bytes, const char *path, td_meter *meter, td_error *err) {
    *bytes = (td_bytes){.descriptor = open(path, O_RDONLY | O_CLOEXEC), .meter = meter};
    if (bytes->descriptor < 0) return td_fail_errno(err, TD_UNREADABLE, "cannot be opened");
    bytes->is_open = true;
    while (bytes->magic_size < sizeof bytes->magic) {
        size_t size = sizeof bytes->magic - bytes->magic_size;
        int rc = read_raw(bytes, bytes->magic + bytes->magic_size, &size, err);
        if (rc != SQLITE_OK || size == 0) return rc;
        bytes->magic_size += size;
    }
    return memcmp(bytes->magic, "\x1f\x8b", 2) == 0 ? start_gzip(bytes) : SQLITE_OK;
}

int td_bytes_read(td_bytes *bytes, char *into, size_t *size, td_error *err) {
    if (bytes->gzip) return read_gzip(bytes, into, size, err);
    if (bytes->magic_size == 0) return read_raw(bytes, into, size, err);
    if (*size > bytes->magic_size) *size = bytes->magic_size;
    memcpy(into, bytes->magic, *size);
    bytes->magic_size -= *size;
    memmove(bytes->magic, bytes->magic + *size, bytes->magic_size);
    return SQLITE_OK;
}

bool td_bytes_are_zeros_from(const td_bytes *bytes, int64_t offset) {
    static const char zeros[4096];
    char block[sizeof zeros];
    ssize_t count;
    if (bytes->gzip) return false;
    while ((count = pread(bytes->descriptor, block, sizeof block, offset)) > 0 &&
           memcmp(block, zeros, (size_t)count) == 0)
        offset += count;
    return count == 0;
}

void td_bytes_close(td_bytes *bytes) {
    /* Nothing was written, so no call has a failure that matters. */
    if (bytes->gzip) (void)inflateEnd(&bytes->gzip->stream);
    if (bytes->is_open) (void)close(bytes->descriptor);
    free(bytes->gzip);
    *bytes = (td_bytes){0};
}

static int read_rest(td_bytes *bytes, int most_mb, td_buffer *contents, td_error *err) {
    int64_t total = 0;
    size_t size;
    do {
        if (bytes->meter && bytes->meter->cancelled)
            return td_fail(err, SQLITE_INTERRUPT, "stopped");
        size = BLOCK_SIZE;
        if (!td_buffer_reserve(contents, size)) return SQLITE_NOMEM;
        int rc = td_bytes_read(bytes, contents->data + contents->size, &size, err);
        if (rc != SQLITE_OK) return rc;
        contents->size += size;
        total += (int64_t)size;
        if (total > (int64_t)most_mb << 20)
            return td_fail(err, TD_DAMAGED, "it is beyond a limit: it has over %d MB", most_mb);
    } while (size > 0);
    return bytes->is_cut ? td_fail_at(err, TD_CUT, total, "the file ends early") : SQLITE_OK;
}

int td_bytes_read_file(const char *path, int most_mb, td_meter *meter, td_buffer *contents,
                       td_error *err) {
    td_bytes bytes;
    int rc = td_bytes_open(&bytes, path, meter, err);
    if (rc == SQLITE_OK) rc = read_rest(&bytes, most_mb, contents, err);
    td_bytes_close(&bytes);
    return rc;
}
