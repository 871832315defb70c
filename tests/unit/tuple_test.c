#include "loaders/base/tuple.h"
#include "tests/unit/support.h"

static const td_field fields[] = {
    {{NULL, 0}, TD_NO_INT},
    {{NULL, 0}, 0},
    {{NULL, 0}, -1},
    {{NULL, 0}, INT64_MAX},
    {TD_LITERAL(""), TD_NO_INT},
    {TD_LITERAL("0"), TD_NO_INT},
    {TD_LITERAL("00"), TD_NO_INT},
    {TD_LITERAL("\0\0\0\0"), TD_NO_INT},
    {TD_LITERAL("\xff\xff\xff\xff"), TD_NO_INT},
};

enum { FIELDS = TD_COUNT(fields), PAIRS = FIELDS * FIELDS };

static td_text pack_pair(td_buffer *packed, size_t pair) {
    td_tuple_pack(packed, TD_TUPLE(fields[pair / FIELDS], fields[pair % FIELDS]));
    return td_buffer_text(packed);
}

TEST(unpacking_gives_back_each_kind_of_field) {
    td_buffer packed = {0};
    td_field unpacked[FIELDS];
    td_tuple_pack(&packed, (td_tuple){fields, FIELDS});
    td_tuple_unpack(td_buffer_text(&packed), unpacked, FIELDS);
    for (size_t i = 0; i < FIELDS; i++) {
        CHECK_BYTES("text", unpacked[i].text, fields[i].text);
        CHECK_INT("integer", unpacked[i].integer, fields[i].integer);
    }
    td_buffer_free(&packed);
}

TEST(tuples_pack_to_equal_bytes_only_if_they_are_equal) {
    td_buffer left = {0};
    td_buffer right = {0};
    for (size_t a = 0; a < PAIRS; a++)
        for (size_t b = 0; b < PAIRS; b++)
            CHECK(td_text_equal(pack_pair(&left, a), pack_pair(&right, b)) == (a == b),
                  "pairs %zu and %zu", a, b);
    td_buffer_free(&left);
    td_buffer_free(&right);
}

TEST(a_packed_tuple_matches_only_its_own_fields) {
    td_buffer packed = {0};
    for (size_t a = 0; a < PAIRS; a++) {
        for (size_t b = 0; b < PAIRS; b++) {
            td_tuple other = TD_TUPLE(fields[b / FIELDS], fields[b % FIELDS]);
            CHECK(td_tuple_matches(pack_pair(&packed, a), other) == (a == b), "pairs %zu and %zu",
                  a, b);
        }
    }
    td_buffer_free(&packed);
}
