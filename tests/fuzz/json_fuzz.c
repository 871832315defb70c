/* The input is a JSON file, which may be packed or UTF-16. It is read strictly and with repairs.
 * What the strict reader takes needs no repair, and means to it what it means to cJSON. A repair
 * leaves earlier records alone, and gives UTF-8 that is sound when it is written out. */
#include "loaders/read/json/json.h"
#include "loaders/read/json/json_write.h"
#include "tests/fuzz/fuzz.h"

#include <cjson/cJSON.h>

static int64_t repairs;
static size_t before_last; /* the bytes that were written before the latest record */

static int note_repairs(td_repair_kind kind, int64_t offset, int64_t count) {
    REQUIRE(kind < TD_REPAIR_KINDS && offset >= 0 && count > 0);
    repairs += count;
    return SQLITE_OK;
}

static void write_child(td_buffer *out, const td_json_value *child, bool is_member) {
    before_last = out->size;
    if (out->size > 1) td_buffer_add_char(out, ',');
    if (is_member) {
        td_json_write_string(out, child->key);
        td_buffer_add_char(out, ':');
    }
    td_json_write_value(out, child);
}

/* Writes the records that the file gives as one document, whatever the result. */
static int rewrite(const char *path, td_meter *meter, td_buffer *out) {
    td_json json;
    td_error err = {TD_NO_OFFSET, ""};
    const td_json_value *child = NULL;
    char first = '\0';
    int rc = td_json_open(&json, path, meter, &err);
    if (rc == SQLITE_OK) rc = td_json_peek(&json, &first);
    bool is_object = first != '[';
    if (rc == SQLITE_OK) rc = (is_object ? td_json_enter_object : td_json_enter_array)(&json, "it");
    td_buffer_add_char(out, is_object ? '{' : '[');
    while (rc == SQLITE_OK || rc == SQLITE_ROW) {
        rc = (is_object ? td_json_next_member : td_json_next_element)(&json, &child);
        if (rc == SQLITE_ROW) write_child(out, child, is_object);
    }
    td_buffer_add_char(out, is_object ? '}' : ']');
    if (rc == SQLITE_DONE) rc = td_json_finish(&json);
    if (rc != SQLITE_OK) fuzz_require_refusal(rc, &err);
    td_json_close(&json);
    return rc;
}

/* Unlike cJSON_Compare, it keeps the order of members, and allows a key twice. */
static bool are_same(const cJSON *a, const cJSON *b) {
    for (; a && b; a = a->next, b = b->next)
        if (a->type != b->type || a->valuedouble != b->valuedouble ||
            !td_text_equal(td_text_of(a->string), td_text_of(b->string)) ||
            !td_text_equal(td_text_of(a->valuestring), td_text_of(b->valuestring)) ||
            !are_same(a->child, b->child))
            return false;
    return a == b;
}

/* cJSON refuses some of what is sound here, such as NaN and lone surrogates. */
static void check_against_cjson(td_text input, td_text written) {
    cJSON *expected = cJSON_ParseWithLength(input.data, input.size);
    cJSON *actual = expected ? cJSON_ParseWithLength(written.data, written.size) : NULL;
    REQUIRE(are_same(actual, expected));
    cJSON_Delete(actual);
    cJSON_Delete(expected);
}

static void check_sound(td_text written) {
    td_buffer again = {0};
    REQUIRE(fuzz_is_utf8(written));
    REQUIRE(rewrite(fuzz_file("written.json", written), NULL, &again) == SQLITE_OK);
    REQUIRE(td_text_equal(td_buffer_text(&again), written));
    td_buffer_free(&again);
}

void fuzz(td_text input) {
    td_buffer strict = {0};
    td_buffer repaired = {0};
    td_meter meter = {.note_repairs = note_repairs};
    const char *path = fuzz_file("input.json", input);
    repairs = 0;
    before_last = 0;
    int strict_rc = rewrite(path, NULL, &strict);
    size_t settled = before_last; /* damage can show that a record has not ended yet */
    int repaired_rc = rewrite(path, &meter, &repaired);

    bool is_same = td_text_equal(td_buffer_text(&strict), td_buffer_text(&repaired));
    REQUIRE((strict_rc == SQLITE_OK) == (repaired_rc == SQLITE_OK && repairs == 0));
    REQUIRE(strict_rc != SQLITE_OK || is_same);
    REQUIRE(settled < repaired.size && memcmp(strict.data, repaired.data, settled) == 0);
    if (strict_rc == SQLITE_OK) check_against_cjson(input, td_buffer_text(&strict));
    if (repaired.size < TD_LONGEST_TEXT) check_sound(td_buffer_text(&repaired));
    td_buffer_free(&strict);
    td_buffer_free(&repaired);
}
