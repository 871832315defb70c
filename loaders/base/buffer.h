/* Growing storage: a byte buffer, and room in arrays. Both start out zeroed. */
#ifndef TD_BUFFER_H
#define TD_BUFFER_H
#include "loaders/base/error.h"
#include "loaders/base/text.h"

/* A failed allocation is remembered, so a run of appends needs one td_buffer_status at its end. */
typedef struct td_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
} td_buffer;

/* Makes room for `more` bytes after `size`. */
bool td_buffer_reserve(td_buffer *buffer, size_t more);
void td_buffer_add_int(td_buffer *buffer, int64_t value); /* in decimal */
/* The contents with a NUL after them, or NULL if an allocation failed. */
const char *td_buffer_string(td_buffer *buffer);
/* Empties it for its next use. It keeps its room, unless that is huge. */
void td_buffer_clear(td_buffer *buffer);
void td_buffer_free(td_buffer *buffer);

static inline void td_buffer_add_bytes(td_buffer *buffer, const void *bytes, size_t size) {
    if (size == 0) return;
    if (size > buffer->capacity - buffer->size && !td_buffer_reserve(buffer, size)) return;
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
}

static inline void td_buffer_add(td_buffer *buffer, td_text text) {
    td_buffer_add_bytes(buffer, text.data, text.size);
}

static inline void td_buffer_add_string(td_buffer *buffer, const char *string) {
    td_buffer_add_bytes(buffer, string, strlen(string));
}

static inline void td_buffer_add_char(td_buffer *buffer, char c) {
    td_buffer_add_bytes(buffer, &c, 1);
}

/* Valid until the next append. An empty buffer gives "", not TD_NO_TEXT. */
static inline td_text td_buffer_text(const td_buffer *buffer) {
    return (td_text){buffer->data ? buffer->data : "", buffer->size};
}

static inline int td_buffer_status(const td_buffer *buffer) {
    return buffer->failed ? SQLITE_NOMEM : SQLITE_OK;
}

/* Makes a malloc'd array hold `needed` items; false, with the array intact, if memory is out. */
#define TD_RESERVE(array, capacity, needed)                                                        \
    ((needed) <= (capacity) || td_array_grow(&(array), &(capacity), needed, sizeof *(array)))
bool td_array_grow(void *array_address, size_t *capacity, size_t needed, size_t item_size);

#endif
