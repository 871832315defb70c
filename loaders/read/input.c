#include "loaders/read/input.h"

#include "loaders/base/heap.h"
#include "loaders/base/path.h"
#include "loaders/read/lenient/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

enum {
    FIRST_WINDOW = 96 << 10,
    MODEST_WINDOW = 512 << 10,
    LARGEST_WINDOW = 24 << 20,
    LONGEST_CHARACTER = 4,
};

struct td_decoder {
    const char *encoding;
    iconv_t converter;
    char *at;
    size_t left;
    char encoded[FIRST_WINDOW];
};

static int read_bytes(td_input *input, char *into, size_t *size, td_error *err) {
    int rc = td_bytes_read(&input->bytes, into, size, err);
    input->is_cut |= input->bytes.is_cut;
    return rc;
}

static int read_decoded(td_input *input, char *into, size_t *size, td_error *err) {
    struct td_decoder *decoder = input->decoder;
    char *out = into;
    for (size_t room = *size;;) {
        if (iconv(decoder->converter, &decoder->at, &decoder->left, &out, &room) == (size_t)-1 &&
            errno == EILSEQ)
            return td_fail_at(err, TD_DAMAGED, td_input_offset(input, out), "invalid %s",
                              decoder->encoding);
        if (out > into) break;

        decoder->at = memmove(decoder->encoded, decoder->at, decoder->left);
        size_t count = sizeof decoder->encoded - decoder->left;
        int rc = read_bytes(input, decoder->at + decoder->left, &count, err);
        if (rc != SQLITE_OK) return rc;
        input->is_cut |= count == 0 && decoder->left > 0;
        if (count == 0) {
            /* Some decoders hold a letter back until they see whether an accent follows. */
            (void)iconv(decoder->converter, NULL, NULL, &out, &room);
            break;
        }
        decoder->left += count;
    }
    *size = (size_t)(out - into);
    return SQLITE_OK;
}

static size_t least_room(const td_input *input) {
    return input->decoder ? LONGEST_CHARACTER : 1;
}

static int fill(td_input *input, td_error *err) {
    int rc = SQLITE_OK;
    size_t room;
    while (rc == SQLITE_OK && !input->is_last &&
           (room = input->capacity - (size_t)(input->end - input->data)) >= least_room(input)) {
        rc = (input->decoder ? read_decoded : read_bytes)(input, input->end, &room, err);
        if (rc == SQLITE_OK) input->end += room;
        input->is_last = room == 0;
    }
    memset(input->end, 0, TD_INPUT_PADDING);
    return rc;
}

/* After a crash a file can have its full size, but only zeros where its last blocks should be. */
static void cut_at_zeros(td_input *input) {
    if (!input->is_text || input->decoder || input->end == input->at || input->end[-1] != '\0')
        return;
    if (!td_bytes_are_zeros_from(&input->bytes, td_input_offset(input, input->end))) return;
    while (input->end > input->at && input->end[-1] == '\0')
        input->end--;
    input->is_last = input->is_cut = true;
}

/* The window is not UTF-8, so it is handed to iconv and filled again. */
static int start_decoder(td_input *input, const char *encoding, td_error *err) {
    struct td_decoder *decoder = malloc(sizeof *decoder);
    if (!decoder) return SQLITE_NOMEM;
    decoder->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder->converter == -1) {
        int rc = td_fail_errno(err, TD_UNREADABLE, "its encoding cannot be converted");
        free(decoder);
        return rc;
    }
    decoder->encoding = encoding;
    decoder->left = td_input_window(input).size;
    decoder->at = memcpy(decoder->encoded, input->data, decoder->left);
    input->decoder = decoder;
    input->end = input->data;
    input->is_last = false;
    return fill(input, err);
}

int td_input_open_bytes(td_input *input, const char *path, td_meter *meter, td_error *err) {
    *input = (td_input){.capacity = FIRST_WINDOW, .meter = meter};
    int rc = td_bytes_open(&input->bytes, path, meter, err);
    if (rc != SQLITE_OK) return rc;
    input->data = input->at = input->end = malloc(input->capacity + TD_INPUT_PADDING);
    return input->data ? fill(input, err) : SQLITE_NOMEM;
}

int td_input_open(td_input *input, const char *path, td_meter *meter, td_error *err) {
    int rc = td_input_open_bytes(input, path, meter, err);
    if (rc != SQLITE_OK) return rc;
    input->is_text = true;
    const char *encoding = td_encoding_of(td_input_window(input));
    size_t mark_size = td_encoding_utf8_mark_size(td_input_window(input));
    if (!encoding && mark_size == 0 && meter) encoding = meter->encoding;
    if (encoding) return start_decoder(input, encoding, err);
    input->at += mark_size;
    cut_at_zeros(input);
    return SQLITE_OK;
}

static int fail_cut(const td_input *input, td_error *err) {
    return td_fail_at(err, TD_CUT, td_input_offset(input, input->end), "the file ends early");
}

int td_input_check_end(const td_input *input, td_error *err) {
    return input->is_cut ? fail_cut(input, err) : SQLITE_OK;
}

static int double_window(td_input *input) {
    size_t kept = td_input_window(input).size;
    size_t capacity = input->capacity * 2;
    int rc =
        input->capacity < MODEST_WINDOW ? SQLITE_OK : td_meter_await_turn(input->meter, capacity);
    if (rc != SQLITE_OK) return rc;
    char *data = td_heap_resize(input->data, capacity + TD_INPUT_PADDING);
    if (!data) return SQLITE_NOMEM;
    input->capacity = capacity;
    input->data = input->at = data;
    input->end = data + kept;
    return SQLITE_OK;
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

    bool must_grow = kept > input->capacity / 2 && input->capacity < LARGEST_WINDOW;
    int rc = must_grow ? double_window(input) : SQLITE_OK;
    if (rc == SQLITE_OK) rc = fill(input, err);
    if (rc == SQLITE_OK) cut_at_zeros(input);
    return rc;
}

void td_input_close(td_input *input) {
    td_bytes_close(&input->bytes);
    if (input->decoder) (void)iconv_close(input->decoder->converter); /* it has nothing to lose */
    free(input->decoder);
    free(input->data);
    *input = (td_input){0};
}
