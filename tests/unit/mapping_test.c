#include "loaders/names/mapping.h"
#include "tests/unit/support.h"

/* Gives the name "aaa.fc.aaa" after the mapping in the file, or the error less the file's path. */
static void map_name(const char *path, td_buffer *out) {
    td_error err;
    td_mapping mapping = {0};
    td_renamer renamer = {0};
    if (td_mapping_read(&mapping, path, &err) == SQLITE_OK) {
        td_text name = td_text_of("aaa.fc.aaa");
        CU_ASSERT_EQUAL(td_mapping_apply(&mapping, &renamer, &name), SQLITE_OK);
        td_buffer_add(out, name);
    } else {
        td_text message = td_text_of(err.message);
        CHECK(td_text_cut_prefix(&message, path), "no path in <%s>", err.message);
        td_buffer_add(out, message);
    }
    td_renamer_free(&renamer);
    td_mapping_free(&mapping);
}

TEST(every_occurrence_of_a_plain_substring_is_replaced_once) {
    static const unit_reading cases[] = {
        {"{}", "aaa.fc.aaa"},
        {"{\"FC\":\"x\",\"a.*\":\"x\"}", "aaa.fc.aaa"},
        {"{\".\":\"/\"}", "aaa/fc/aaa"},
        {"{\"aa\":\"b\"}", "ba.fc.ba"},
        {"{\"fc\":\"fc.fc\"}", "aaa.fc.fc.aaa"},
        {"{\"aaa.fc.aaa\":\"\"}", ""},
        {"{\"\\u0066c\":\"\\u00e9\"}", "aaa.é.aaa"},
    };
    CHECK_READINGS(map_name, cases);
}

TEST(later_pairs_see_earlier_results) {
    static const unit_reading cases[] = {
        {"{\"a\":\"b\",\"b\":\"cc\",\"ccc\":\"d\",\"d\":\"long\"}", "longlong.fc.longlong"},
        {"{\"b\":\"c\",\"a\":\"b\"}", "bbb.fc.bbb"},
        /* As in Python, a repeated key keeps its first place and its last value. */
        {"{\"a\":\"x\",\"y\":\"z\",\"a\":\"y\"}", "zzz.fc.zzz"},
    };
    CHECK_READINGS(map_name, cases);
}

TEST(unfit_mapping_file_is_named_with_the_offset) {
    static const unit_reading cases[] = {
        {"", ": byte 0: the file ends early"},
        {"{\"a\":\"b\"", ": byte 8: the file ends early"},
        {"[\"a\"]", ": byte 0: the file is not a JSON object"},
        {"{\"\":\"b\"}", ": byte 4: the text to replace must not be empty"},
        {"{\"a\":1}", ": byte 5: the replacement of \"a\" must be a string"},
        {"{\"a\":null}", ": byte 5: the replacement of \"a\" must be a string"},
    };
    CHECK_READINGS(map_name, cases);
}
