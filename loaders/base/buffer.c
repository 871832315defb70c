#include "loaders/base/buffer.h"

#include "loaders/base/heap.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 16 };

bool td_array_grow(void *array_address, size_t *capacity, size_t needed, size_t item_size) {
    if (needed == 0) return true;
    if (needed > SIZE_MAX / 2 / item_size) return false;
    size_t grown = *capacity < FIRST_CAPACITY ? FIRST_CAPACITY : *capacity * 2;
    if (grown < needed) grown = needed;

    void *array;
    memcpy(&array, array_address, sizeof array);
    array = td_heap_resize(array, grown * item_size);
    if (!array) return false;
    memcpy(array_address, &array, sizeof array);
    *capacity = grown;
    return true;
}

bool td_buffer_reserve(td_buffer *buffer, size_t more) {
    if (!TD_RESERVE(buffer->data, buffer->capacity, buffer->size + more)) buffer->failed = true;
    return !buffer->failed;
}

void td_buffer_add_int(td_buffer *buffer, int64_t value) {
    char digits[20];
    size_t start = sizeof digits;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (value < 0) td_buffer_add_char(buffer, '-');
    td_buffer_add_bytes(buffer, digits + start, sizeof digits - start);
}

const char *td_buffer_string(td_buffer *buffer) {
    if (!td_buffer_reserve(buffer, 1)) return NULL;
    buffer->data[buffer->size] = '\0';
    return buffer->data;
}

void td_buffer_clear(td_buffer *buffer) {
    buffer->size = 0;
    if (buffer->capacity > TD_HUGE_BYTES && !buffer->failed) td_buffer_free(buffer);
}

void td_buffer_free(td_buffer *buffer) {
    free(buffer->data);
    *buffer = (td_buffer){0};
}
