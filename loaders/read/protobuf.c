#include "loaders/read/protobuf.h"

enum { LONGEST_VARINT = 10, TYPE_BITS = 3 };

static bool take_varint(td_text *rest, uint64_t *value) {
    *value = 0;
    for (size_t i = 0; i < rest->size && i < LONGEST_VARINT; i++) {
        uint64_t byte = (unsigned char)rest->data[i];
        *value |= (byte & 0x7f) << (7 * i);
        if (byte & 0x80) continue;
        *rest = td_text_between(rest->data + i + 1, td_text_end(*rest));
        return true;
    }
    return false;
}

static bool take_bytes(td_text *rest, uint64_t size, td_text *bytes) {
    if (size > rest->size) return false;
    *bytes = (td_text){rest->data, (size_t)size};
    *rest = td_text_between(td_text_end(*bytes), td_text_end(*rest));
    return true;
}

static bool take_value(td_text *rest, td_proto_field *field) {
    uint64_t size;
    switch (field->type) {
    case TD_WIRE_VARINT:
        return take_varint(rest, &field->integer);
    case TD_WIRE_FIXED64:
        return take_bytes(rest, sizeof(uint64_t), &field->bytes);
    case TD_WIRE_FIXED32:
        return take_bytes(rest, sizeof(uint32_t), &field->bytes);
    case TD_WIRE_BYTES:
        return take_varint(rest, &size) && take_bytes(rest, size, &field->bytes);
    default:
        return false;
    }
}

bool td_proto_next(td_text *message, td_proto_field *field) {
    td_text rest = *message;
    uint64_t key;
    if (!take_varint(&rest, &key)) return false;
    *field = (td_proto_field){.number = key >> TYPE_BITS,
                              .type = (td_wire_type)(key & ((1 << TYPE_BITS) - 1))};
    if (field->number == 0 || !take_value(&rest, field)) return false;
    *message = rest;
    return true;
}

bool td_proto_real(td_text bytes, double *value) {
    if (bytes.size == sizeof(double)) {
        uint64_t bits = td_proto_fixed(bytes);
        memcpy(value, &bits, sizeof *value);
        return true;
    }
    if (bytes.size != sizeof(float)) return false;
    uint32_t bits = (uint32_t)td_proto_fixed(bytes);
    float single;
    memcpy(&single, &bits, sizeof single);
    *value = single;
    return true;
}
