#include "loaders/read/json/json.h"
#include "loaders/read/json/json_write.h"
#include "tests/unit/support.h"

#include <cjson/cJSON.h>

static int write_member(void *out, td_json *json, const td_json_value *member) {
    (void)json;
    td_json_write_value(out, member);
    return SQLITE_OK;
}

static void rewrite_values(const char *path, td_buffer *out) {
    td_error err;
    CU_ASSERT_EQUAL(td_json_read_members(path, NULL, write_member, out, &err), SQLITE_OK);
}

TEST(values_are_written_compactly_and_as_standard_json) {
    static const unit_reading cases[] = {
        {"{\"\": [ 1.50, true, null, [ ], { }, [[2], 3] ]}", "[1.50,true,null,[],{},[[2],3]]"},
        {"{\"\": {\"a\": {\"b\": \"{\"}, \"{\": {}, \"\": 1}}",
         "{\"a\":{\"b\":\"{\"},\"{\":{},\"\":1}"},
        {"{\"\": [NaN, Infinity, -Infinity, \"Infinity\"]}", "[\"NaN\",9e999,-9e999,\"Infinity\"]"},
        {"{\"\": \"\\u0000\\n\\u00e9\\/\"}", "\"\\u0000\\né/\""},
    };
    CHECK_READINGS(rewrite_values, cases);
}

TEST(cjson_reads_back_every_ascii_character_and_none_is_a_bare_control) {
    char ascii[128] = "";
    for (size_t i = 1; i < sizeof ascii; i++)
        ascii[i - 1] = (char)i;
    td_buffer json = {0};
    td_json_write_string(&json, td_text_of(ascii));
    for (size_t i = 0; i < json.size; i++)
        CHECK(json.data[i] >= ' ', "byte %zu is %d", i, json.data[i]);
    cJSON *parsed = cJSON_Parse(td_buffer_string(&json));
    CHECK_TEXT("read back", td_text_of(cJSON_GetStringValue(parsed)), ascii);
    cJSON_Delete(parsed);
    td_buffer_free(&json);
}

TEST(object_exists_once_it_has_a_member) {
    td_buffer json = {0};
    CHECK_TEXT("no members", td_json_end_object(&json), NULL);
    td_json_write_int_member(&json, "least", INT64_MIN);
    td_json_write_int_member(&json, "zero", 0);
    td_json_write_string_member(&json, "empty", "");
    CHECK_TEXT("three members", td_json_end_object(&json),
               "{\"least\":-9223372036854775808,\"zero\":0,\"empty\":\"\"}");
    td_buffer_free(&json);
}

TEST(bytes_of_a_path_that_are_not_utf8_are_replaced) {
    td_buffer json = {0};
    td_json_write_string_member(&json, "path", "\xff/é\"\xe9");
    CHECK_TEXT("path", td_json_end_object(&json), "{\"path\":\"\\ufffd/é\\\"\\ufffd\"}");
    td_buffer_free(&json);
}
