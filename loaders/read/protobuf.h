/* The fields of a Protocol Buffers message, one at a time and without a schema. */
#ifndef TD_PROTOBUF_H
#define TD_PROTOBUF_H
#include "loaders/base/text.h"

#include <stdint.h>

typedef enum td_wire_type {
    TD_WIRE_VARINT = 0,
    TD_WIRE_FIXED64 = 1,
    TD_WIRE_BYTES = 2,
    TD_WIRE_FIXED32 = 5,
} td_wire_type;

typedef struct td_proto_field {
    uint64_t number;
    td_wire_type type;
    uint64_t integer; /* of a varint */
    td_text bytes;    /* of any other type */
} td_proto_field;

/* Takes the first field off `message`. False at its end, and also at a field that is malformed,
 * which is left in it. */
bool td_proto_next(td_text *message, td_proto_field *field);

static inline bool td_proto_is(const td_proto_field *field, uint64_t number, td_wire_type type) {
    return field->number == number && field->type == type;
}

/* A little-endian number of up to 8 bytes. */
static inline uint64_t td_proto_fixed(td_text bytes) {
    uint64_t value = 0;
    for (size_t i = bytes.size; i > 0; i--)
        value = value << 8 | (unsigned char)bytes.data[i - 1];
    return value;
}

/* A float or a double, by the size of `bytes`. False for any other size. */
bool td_proto_real(td_text bytes, double *value);

#endif
