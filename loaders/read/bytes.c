#include "loaders/read/bytes.h"

#include "loaders/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    BLOCK_SIZE = 96 << 10,
    GZIP_HEADER = 16,
    /* Traces shrink some 10 to 50 times, and deflate can do 1032. */
    HIGHEST_RATIO = 500,
    UNPACKED_AT_ANY_RATIO = 64 << 20,
    /* 8 MB, which each open file may hold in memory. Only --ultra and --long ask for more. */
    ZSTD_WINDOW_BITS = 23,
};

struct td_unpacker {
    const char *name; /* of the compression */
    z_stream gzip;
    ZSTD_DCtx *zstd; /* NULL for gzip */
    bool between_members;
    int64_t packed_size, unpacked_size; /* so far */
    ZSTD_inBuffer in; /* the part of `packed` that is filled, and how much is used */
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

static int fail_stream(const struct td_unpacker *unpacker, const ZSTD_outBuffer *out,
                       const char *cause, td_error *err) {
    return td_fail_at(err, TD_DAMAGED, unpacker->unpacked_size + (int64_t)out->pos,
                      "the %s stream is damaged (%s)", unpacker->name, cause ? cause : "?");
}

static int fail_limit(const struct td_unpacker *unpacker, const char *excess, int limit,
                      const char *unit, td_error *err) {
    return td_fail_at(err, TD_DAMAGED, unpacker->unpacked_size,
                      "the %s stream is beyond a limit: it %s more than %d %s; to load it all the "
                      "same, unpack it first",
                      unpacker->name, excess, limit, unit);
}

static int unpack_gzip(struct td_unpacker *unpacker, ZSTD_outBuffer *out, td_error *err) {
    z_stream *stream = &unpacker->gzip;
    stream->next_in = unpacker->packed + unpacker->in.pos;
    stream->avail_in = (unsigned)(unpacker->in.size - unpacker->in.pos);
    stream->next_out = out->dst;
    stream->avail_out = (unsigned)out->size;
    int status = inflate(stream, Z_NO_FLUSH);
    unpacker->in.pos = unpacker->in.size - stream->avail_in;
    out->pos = out->size - stream->avail_out;

    unpacker->between_members = status == Z_STREAM_END;
    if (unpacker->between_members) status = inflateReset(stream);
    if (status == Z_OK || status == Z_BUF_ERROR) return SQLITE_OK;
    return status == Z_MEM_ERROR ? SQLITE_NOMEM : fail_stream(unpacker, out, stream->msg, err);
}

static int unpack_zstd(struct td_unpacker *unpacker, ZSTD_outBuffer *out, td_error *err) {
    size_t status = ZSTD_decompressStream(unpacker->zstd, out, &unpacker->in);
    unpacker->between_members = status == 0;
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_no_error:
        return SQLITE_OK;
    case ZSTD_error_memory_allocation:
        return SQLITE_NOMEM;
    case ZSTD_error_frameParameter_windowTooLarge:
        return fail_limit(unpacker, "needs a window of", (1 << ZSTD_WINDOW_BITS) >> 20, "MB", err);
    default:
        return fail_stream(unpacker, out, ZSTD_getErrorName(status), err);
    }
}

static int refill(td_bytes *bytes, td_error *err) {
    struct td_unpacker *unpacker = bytes->unpacker;
    size_t count = sizeof unpacker->packed;
    int rc = read_raw(bytes, unpacker->packed, &count, err);
    if (rc != SQLITE_OK) return rc;
    unpacker->in = (ZSTD_inBuffer){unpacker->packed, count, 0};
    unpacker->packed_size += (int64_t)count;
    return SQLITE_OK;
}

static int check_ratio(const struct td_unpacker *unpacker, td_error *err) {
    int64_t used = unpacker->packed_size - (int64_t)(unpacker->in.size - unpacker->in.pos);
    if (unpacker->unpacked_size <= UNPACKED_AT_ANY_RATIO ||
        unpacker->unpacked_size / HIGHEST_RATIO <= used)
        return SQLITE_OK;
    return fail_limit(unpacker, "unpacks to", HIGHEST_RATIO, "times its size", err);
}

static int read_packed(td_bytes *bytes, void *into, size_t *size, td_error *err) {
    struct td_unpacker *unpacker = bytes->unpacker;
    ZSTD_inBuffer *in = &unpacker->in;
    ZSTD_outBuffer out = {into, *size, 0};
    while (out.pos == 0 && !bytes->is_cut) {
        int rc = in->pos == in->size ? refill(bytes, err) : SQLITE_OK;
        if (rc != SQLITE_OK) return rc;
        bool is_at_end = in->size == 0;
        if (unpacker->between_members && is_at_end) break;
        if (unpacker->between_members && unpacker->packed[in->pos] == 0) {
            in->pos++; /* padding, as on a tape */
            continue;
        }

        rc = (unpacker->zstd ? unpack_zstd : unpack_gzip)(unpacker, &out, err);
        if (rc != SQLITE_OK) return rc;
        bytes->is_cut = is_at_end && out.pos == 0 && !unpacker->between_members;
    }
    *size = out.pos;
    unpacker->unpacked_size += (int64_t)out.pos;
    return check_ratio(unpacker, err);
}

/* pzstd begins with a frame that is to be skipped. */
static bool begins_like_zstd(td_text magic) {
    return td_text_is(magic, "\x28\xb5\x2f\xfd") || td_text_is(magic, "\x50\x2a\x4d\x18");
}

static int start_unpacker(td_bytes *bytes, bool is_zstd) {
    struct td_unpacker *unpacker = calloc(1, sizeof *unpacker);
    if (!unpacker) return SQLITE_NOMEM;
    bytes->unpacker = unpacker;
    unpacker->name = is_zstd ? "zstd" : "gzip";
    memcpy(unpacker->packed, bytes->magic, bytes->magic_size);
    unpacker->in = (ZSTD_inBuffer){unpacker->packed, bytes->magic_size, 0};
    unpacker->packed_size = (int64_t)bytes->magic_size;
    if (!is_zstd)
        return inflateInit2(&unpacker->gzip, GZIP_HEADER + MAX_WBITS) == Z_OK ? SQLITE_OK
                                                                              : SQLITE_NOMEM;
    unpacker->zstd = ZSTD_createDCtx();
    if (!unpacker->zstd) return SQLITE_NOMEM;
    size_t status = ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
    return ZSTD_isError(status) ? SQLITE_INTERNAL : SQLITE_OK;
}

int td_bytes_open(td_bytes *bytes, const char *path, td_meter *meter, td_error *err) {
    *bytes = (td_bytes){.descriptor = open(path, O_RDONLY | O_CLOEXEC), .meter = meter};
    if (bytes->descriptor < 0) return td_fail_errno(err, TD_UNREADABLE, "cannot be opened");
    bytes->is_open = true;
    while (bytes->magic_size < sizeof bytes->magic) {
        size_t size = sizeof bytes->magic - bytes->magic_size;
        int rc = read_raw(bytes, bytes->magic + bytes->magic_size, &size, err);
        if (rc != SQLITE_OK) return rc;
        if (size == 0) break;
        bytes->magic_size += size;
    }
    td_text magic = {bytes->magic, bytes->magic_size};
    if (td_text_starts_with(magic, "\x1f\x8b")) return start_unpacker(bytes, false);
    return begins_like_zstd(magic) ? start_unpacker(bytes, true) : SQLITE_OK;
}

int td_bytes_read(td_bytes *bytes, char *into, size_t *size, td_error *err) {
    if (bytes->unpacker) return read_packed(bytes, into, size, err);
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
    if (bytes->unpacker) return false;
    while ((count = pread(bytes->descriptor, block, sizeof block, offset)) > 0 &&
           memcmp(block, zeros, (size_t)count) == 0)
        offset += count;
    return count == 0;
}

void td_bytes_close(td_bytes *bytes) {
    /* Nothing was written, so no call has a failure that matters. */
    if (bytes->unpacker) {
        (void)inflateEnd(&bytes->unpacker->gzip); /* each takes a stream that was never started */
        (void)ZSTD_freeDCtx(bytes->unpacker->zstd);
    }
    if (bytes->is_open) (void)close(bytes->descriptor);
    free(bytes->unpacker);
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
