#include "loaders/read/tfrecord.h"

#include "loaders/read/protobuf.h"

#include <pthread.h>

enum {
    LENGTH_SIZE = 8,
    CHECKSUM_SIZE = 4,
    HEADER_SIZE = LENGTH_SIZE + CHECKSUM_SIZE,
    LARGEST_DATA = 16 << 20, /* only graphs, images and videos are larger */
    SLICES = 8,
};

/* remainders[n][byte] is the CRC of that byte followed by n zeros. */
static uint32_t remainders[SLICES][256];

static void fill_remainders(void) {
    const uint32_t castagnoli = 0x82f63b78;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int slice = 0; slice < SLICES; slice++) {
            for (int bit = 0; bit < 8; bit++)
                crc = (crc >> 1) ^ (crc & 1 ? castagnoli : 0);
            remainders[slice][byte] = crc;
        }
    }
}

static uint32_t crc32c(td_text text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_remainders);
    const unsigned char *bytes = (const unsigned char *)text.data;
    uint32_t crc = UINT32_MAX;
    size_t left = text.size;
    for (; left >= SLICES; left -= SLICES, bytes += SLICES)
        crc = remainders[7][bytes[0] ^ (crc & 0xff)] ^ remainders[6][bytes[1] ^ (crc >> 8 & 0xff)] ^
              remainders[5][bytes[2] ^ (crc >> 16 & 0xff)] ^ remainders[4][bytes[3] ^ (crc >> 24)] ^
              remainders[3][bytes[4]] ^ remainders[2][bytes[5]] ^ remainders[1][bytes[6]] ^
              remainders[0][bytes[7]];
    for (; left > 0; left--)
        crc = (crc >> 8) ^ remainders[0][*bytes++ ^ (crc & 0xff)];
    return ~crc;
}

/* The checksum follows the bytes, rotated and shifted by a constant. */
static bool has_right_checksum(td_text bytes) {
    uint32_t crc = crc32c(bytes);
    uint32_t masked = ((crc >> 15) | (crc << 17)) + UINT32_C(0xa282ead8);
    return masked == td_proto_fixed((td_text){td_text_end(bytes), CHECKSUM_SIZE});
}

static int need(td_input *input, size_t size, td_error *err) {
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && td_input_window(input).size < size)
        rc = td_input_more(input, err);
    return rc;
}

static int pass_over(td_input *input, uint64_t size, td_error *err) {
    while (size > td_input_window(input).size) {
        size -= td_input_window(input).size;
        input->at = input->end;
        int rc = td_input_more(input, err);
        if (rc != SQLITE_OK) return rc;
    }
    input->at += size;
    return SQLITE_OK;
}

static int read_record(td_input *input, td_tfrecord *record, td_error *err) {
    int rc = need(input, HEADER_SIZE, err);
    if (rc != SQLITE_OK) return rc;
    td_text length = {input->at, LENGTH_SIZE};
    if (!has_right_checksum(length)) {
        /* After a crash a file can have only zeros where its last blocks should be. */
        if (td_bytes_are_zeros_from(&input->bytes, record->offset)) return TD_CUT;
        return td_fail_at(err, TD_DAMAGED, record->offset,
                          "the length of a record has the wrong checksum");
    }
    uint64_t size = td_proto_fixed(length);
    input->at += HEADER_SIZE;
    if (size <= LARGEST_DATA) {
        rc = need(input, (size_t)size + CHECKSUM_SIZE, err);
        if (rc != SQLITE_OK) return rc;
        record->data = (td_text){input->at, (size_t)size};
        record->is_sound = has_right_checksum(record->data);
    }
    rc = pass_over(input, size, err);
    return rc == SQLITE_OK ? pass_over(input, CHECKSUM_SIZE, err) : rc;
}

int td_tfrecord_next(td_input *input, td_tfrecord *record, td_error *err) {
    *record = (td_tfrecord){.offset = td_input_offset(input, input->at), .is_sound = true};
    int rc = read_record(input, record, err);
    if (rc != TD_CUT) return rc == SQLITE_OK ? SQLITE_ROW : rc;
    if (td_input_offset(input, input->end) == record->offset && !input->is_cut) return SQLITE_DONE;
    return td_fail_at(err, TD_CUT, record->offset, "the file ends early, within this record");
}
