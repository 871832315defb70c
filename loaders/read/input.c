#include "loaders/read/input.h"

#include "loaders/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    FIRST_WINDOW = 96 << 10,
    MODEST_WINDOW = 512 << 10,
    LARGEST_WINDOW = 24 << 20,
    LONGEST_CHARACTER = 4,
    GZIP_HEADER = 16,
    /* Traces shrink some 10 to 50 times, and deflate can do 1032. */
    HIGHEST_RATIO = 500,
    UNPACKED_AT_ANY_RATIO = 64 << 20,
};

struct td_gzip {
    z_stream stream;
    bool between_members;
    int64_t packed_size, unpacked_size; /* so far */
    unsigned char packed[FIRST_WINDOW];
};

struct td_utf16 {
    iconv_t converter;
    char *at;
    size_t left;
    char units[FIRST_WINDOW];
};

/* `*size` is the room on entry and the bytes read on return, 0 at the end of the file. */
static int read_raw(td_input *input, void *into, size_t *size, td_error *err) {
    ssize_t count;
    do {
        count = read(input->descriptor, into, *size);
    } while (count < 0 && errno == EINTR);
    if (count < 0) return td_fail_errno(err, TD_UNREADABLE, "cannot be read");
    if (input->meter) input->meter->bytes_read += count;
    *size = (size_t)count;
    return SQLITE_OK;
}

static int read_gzip(td_input *input, char *into, size_t *size, td_error *err) {
    struct td_gzip *gzip = input->gzip;
    z_stream *stream = &gzip->stream;
    stream->next_out = (unsigned char *)into;
    stream->avail_out = (unsigned)*size;
    while (stream->avail_out == *size) {
        if (stream->avail_in == 0) {
            size_t count = sizeof gzip->packed;
            int rc = read_raw(input, gzip->packed, &count, err);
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
        input->is_cut = status == Z_BUF_ERROR;
        if (input->is_cut) break;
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

static int read_unpacked(td_input *input, char *into, size_t *size, td_error *err) {
    return input->gzip ? read_gzip(input, into, size, err) : read_raw(input, into, size, err);
}

static int read_utf16(td_input *input, char *into, size_t *size, td_error *err) {
    struct td_utf16 *utf16 = input->utf16;
    char *out = into;
    for (size_t room = *size;;) {
        if (iconv(utf16->converter, &utf16->at, &utf16->left, &out, &room) == (size_t)-1 &&
            errno == EILSEQ)
            return td_fail_at(err, TD_DAMAGED, td_input_offset(input, out), "invalid UTF-16");
        if (out > into) break;

        utf16->at = memmove(utf16->units, utf16->at, utf16->left);
        size_t count = sizeof utf16->units - utf16->left;
        int rc = read_unpacked(input, utf16->at + utf16->left, &count, err);
        if (rc != SQLITE_OK) return rc;
        input->is_cut |= count == 0 && utf16->left > 0;
        if (count == 0) break;
        utf16->left += count;
    }
    *size = (size_t)(out - into);
    return SQLITE_OK;
}

static size_t least_room(const td_input *input) {
    return input->utf16 ? LONGEST_CHARACTER : 1;
}

static int fill(td_input *input, td_error *err) {
    int rc = SQLITE_OK;
    size_t room;
    while (rc == SQLITE_OK && !input->is_last &&
           (room = input->capacity - (size_t)(input->end - input->data)) >= least_room(input)) {
        rc = (input->utf16 ? read_utf16 : read_unpacked)(input, input->end, &room, err);
        if (rc == SQLITE_OK) input->end += room;
        input->is_last = room == 0;
    }
    memset(input->end, 0, TD_INPUT_PADDING);
    return rc;
}

static bool has_only_zeros_from(const td_input *input, off_t offset) {
    static const char zeros[4096];
    char block[sizeof zeros];
    ssize_t count;
    while ((count = pread(input->descriptor, block, sizeof block, offset)) > 0 &&
           memcmp(block, zeros, (size_t)count) == 0)
        offset += count;
    return count == 0;
}

/* After a crash a file can have its full size, but only zeros where its last blocks should be. */
static void cut_at_zeros(td_input *input) {
    if (input->gzip || input->utf16 || input->end == input->at || input->end[-1] != '\0') return;
    if (!has_only_zeros_from(input, td_input_offset(input, input->end))) return;
    while (input->end > input->at && input->end[-1] == '\0')
        input->end--;
    input->is_last = input->is_cut = true;
}

static int fill_again(td_input *input, td_error *err) {
    input->end = input->data;
    input->is_last = false;
    return fill(input, err);
}

/* The window turned out to be packed, so it is handed to zlib. */
static int start_gzip(td_input *input, td_error *err) {
    struct td_gzip *gzip = calloc(1, sizeof *gzip);
    if (!gzip || inflateInit2(&gzip->stream, GZIP_HEADER + MAX_WBITS) != Z_OK) {
        free(gzip);
        return SQLITE_NOMEM;
    }
    td_text packed = td_input_window(input);
    memcpy(gzip->packed, packed.data, packed.size);
    gzip->stream.next_in = gzip->packed;
    gzip->stream.avail_in = (unsigned)packed.size;
    gzip->packed_size = (int64_t)packed.size;
    input->gzip = gzip;
    return fill_again(input, err);
}

/* Likewise to iconv, which takes the byte order from the mark. */
static int start_utf16(td_input *input, td_error *err) {
    struct td_utf16 *utf16 = malloc(sizeof *utf16);
    if (!utf16) return SQLITE_NOMEM;
    utf16->converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)utf16->converter == -1) {
        int rc = td_fail_errno(err, TD_UNREADABLE, "its UTF-16 cannot be converted");
        free(utf16);
        return rc;
    }
    utf16->left = td_input_window(input).size;
    utf16->at = memcpy(utf16->units, input->data, utf16->left);
    input->utf16 = utf16;
    return fill_again(input, err);
}

int td_input_open(td_input *input, const char *path, td_meter *meter, td_error *err) {
    *input = (td_input){.capacity = FIRST_WINDOW, .meter = meter};
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0) return td_fail_errno(err, TD_UNREADABLE, "cannot be opened");
    input->data = input->at = input->end = malloc(input->capacity + TD_INPUT_PADDING);
    if (!input->data) return SQLITE_NOMEM;

    int rc = fill(input, err);
    if (rc == SQLITE_OK && td_text_starts_with(td_input_window(input), "\x1f\x8b"))
        rc = start_gzip(input, err);
    if (rc != SQLITE_OK) return rc;

    td_text start = td_input_window(input);
    if (td_text_starts_with(start, "\xff\xfe") || td_text_starts_with(start, "\xfe\xff"))
        return start_utf16(input, err);
    if (td_text_starts_with(start, "\xef\xbb\xbf")) input->at += 3;
    cut_at_zeros(input);
    return SQLITE_OK;
}

static int fail_cut(const td_input *input, td_error *err) {
    return td_fail_at(err, TD_CUT, td_input_offset(input, input->end), "the file ends early");
}

int td_input_check_end(const td_input *input, td_error *err) {
    return input->is_cut ? fail_cut(input, err) : SQLITE_OK;
}

int td_input_more(td_input *input, td_error *err) {
    if (input->is_last) return fail_cut(input, err);
    if (input->meter && input->meter->cancelled) return td_fail(err, SQLITE_INTERRUPT, "stopped");

    size_t kept = td_input_window(input).size;
    input->offset = td_input_offset(input, input->at);
    memmove(input->data, input->at, kept);
    input->at = input->data;
    input->end = input->data + kept;
    if (kept + least_room(input) > LARGEST_WINDOW)
        return td_fail_at(err, TD_DAMAGED, input->offset, "a record is longer than %d MB",
                          LARGEST_WINDOW >> 20);

    if (kept > input->capacity / 2 && input->capacity < LARGEST_WINDOW) {
        if (input->capacity >= MODEST_WINDOW && input->meter && input->meter->await_turn)
            input->meter->await_turn();
        char *data = realloc(input->data, input->capacity * 2 + TD_INPUT_PADDING);
        if (!data) return SQLITE_NOMEM;
        input->capacity *= 2;
        input->data = input->at = data;
        input->end = data + kept;
    }
    int rc = fill(input, err);
    if (rc == SQLITE_OK) cut_at_zeros(input);
    return rc;
}

void td_input_close(td_input *input) {
    /* Nothing was written, so no call has a failure that matters. */
    if (input->gzip) (void)inflateEnd(&input->gzip->stream);
    if (input->descriptor >= 0) (void)close(input->descriptor);
    if (input->utf16) (void)iconv_close(input->utf16->converter);
    free(input->gzip);
    free(input->utf16);
    free(input->data);
    *input = (td_input){.descriptor = -1};
}
