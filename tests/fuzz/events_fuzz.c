/* The input is an event file. A mutation would never get past the checksums, so one that begins
 * with '+' is a list of events instead, each after a byte with its size, and gets them here. */
#include "tests/fuzz/curves.h"

static void add_little_endian(td_buffer *file, uint64_t number, size_t size) {
    for (size_t i = 0; i < size; i++)
        td_buffer_add_char(file, (char)(number >> (8 * i)));
}

/* Bit by bit, so that it shares nothing with the reader's tables. */
static void add_checksum(td_buffer *file, size_t start) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = start; i < file->size; i++) {
        crc ^= (unsigned char)file->data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? (crc >> 1) ^ 0x82f63b78 : crc >> 1;
    }
    crc = ~crc;
    add_little_endian(file, (uint32_t)((crc >> 15 | crc << 17) + 0xa282ead8), sizeof crc);
}

static void add_record(td_buffer *file, td_text event) {
    add_little_endian(file, event.size, sizeof(uint64_t));
    add_checksum(file, file->size - sizeof(uint64_t));
    td_buffer_add(file, event);
    add_checksum(file, file->size - event.size);
}

void fuzz(td_text input) {
    td_buffer file = {0};
    bool is_list = td_text_cut_prefix(&input, "+");
    for (size_t at = 0, size; is_list && at < input.size; at += size) {
        size = (unsigned char)input.data[at++];
        if (size > input.size - at) size = input.size - at;
        add_record(&file, (td_text){input.data + at, size});
    }
    fuzz_curves("events.out.tfevents.1", "tensorboard", is_list ? td_buffer_text(&file) : input);
    td_buffer_free(&file);
}
