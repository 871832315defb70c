#include "loaders/base/tuple.h"

/* A field is a header, then its text or integer. The header is the text's size or one of these. */
typedef uint32_t header;
#define NULL_FIELD UINT32_MAX
#define INTEGER_FIELD (UINT32_MAX - 1)

static char *put(char *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

void td_tuple_pack(td_buffer *packed, td_tuple tuple) {
    size_t most = 0;
    for (size_t i = 0; i < tuple.count; i++)
        most += sizeof(header) + sizeof(int64_t) + tuple.fields[i].text.size;
    packed->size = 0;
    if (most >= INTEGER_FIELD) packed->failed = true;
    if (packed->failed || !td_buffer_reserve(packed, most)) return;

    char *at = packed->data;
    for (size_t i = 0; i < tuple.count; i++) {
        const td_field *field = &tuple.fields[i];
        if (field->text.data) {
            at = put(at, &(header){(header)field->text.size}, sizeof(header));
            at = put(at, field->text.data, field->text.size);
        } else if (field->integer != TD_NO_INT) {
            at = put(at, &(header){INTEGER_FIELD}, sizeof(header));
            at = put(at, &field->integer, sizeof field->integer);
        } else {
            at = put(at, &(header){NULL_FIELD}, sizeof(header));
        }
    }
    packed->size = (size_t)(at - packed->data);
}

bool td_tuple_matches(td_text packed, td_tuple tuple) {
    const char *at = packed.data;
    for (size_t i = 0; i < tuple.count; i++) {
        const td_field *field = &tuple.fields[i];
        header kind;
        memcpy(&kind, at, sizeof kind);
        at += sizeof kind;
        if (field->text.data) {
            if (!td_text_equal((td_text){at, kind}, field->text)) return false;
            at += kind;
        } else if (field->integer != TD_NO_INT) {
            if (kind != INTEGER_FIELD || memcmp(at, &field->integer, sizeof field->integer) != 0)
                return false;
            at += sizeof field->integer;
        } else if (kind != NULL_FIELD) {
            return false;
        }
    }
    return true;
}

void td_tuple_unpack(td_text packed, td_field *fields, size_t count) {
    const char *at = packed.data;
    for (size_t i = 0; i < count; i++) {
        td_field *field = &fields[i];
        header kind;
        memcpy(&kind, at, sizeof kind);
        at += sizeof kind;
        *field = td_int(TD_NO_INT);
        if (kind == INTEGER_FIELD) {
            memcpy(&field->integer, at, sizeof field->integer);
            at += sizeof field->integer;
        } else if (kind != NULL_FIELD) {
            field->text = (td_text){at, kind};
            at += kind;
        }
    }
}
