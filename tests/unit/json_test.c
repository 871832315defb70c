#include "loaders/base/number.h"
#include "loaders/read/json/json.h"
#include "tests/unit/support.h"

#include <cjson/cJSON.h>

/* Writes "key=value;". Strings are decoded, and stand in angle brackets. */
static void describe(td_buffer *out, const td_json_value *value) {
    static const char *const brackets[][2] = {
        [TD_JSON_NULL] = {"", ""},     [TD_JSON_BOOL] = {"", ""},    [TD_JSON_NUMBER] = {"#", ""},
        [TD_JSON_STRING] = {"<", ">"}, [TD_JSON_ARRAY] = {"[", "]"}, [TD_JSON_OBJECT] = {"{", "}"},
    };
    td_buffer_add(out, value->key);
    if (value->key.data) td_buffer_add_char(out, '=');
    td_buffer_add_string(out, brackets[value->type][0]);
    td_buffer_add(out, value->text);
    TD_JSON_EACH (child, value)
        describe(out, child);
    td_buffer_add_string(out, brackets[value->type][1]);
    td_buffer_add_char(out, ';');
}

static int describe_member(void *out, td_json *json, const td_json_value *member) {
    (void)json;
    describe(out, member);
    return SQLITE_OK;
}

static void read_members(const char *path, td_buffer *out) {
    td_error err;
    unit_outcome(out, td_json_read_members(path, NULL, describe_member, out, &err), &err);
}

static void read_outcome(const char *path, td_buffer *out) {
    td_error err;
    int rc = td_json_read_members(path, NULL, describe_member, out, &err);
    out->size = 0;
    unit_outcome(out, rc, &err);
}

static void write_space(td_buffer *out, uint64_t *seed) {
    static const char *const spaces[] = {"", "", "", " ", "\n", "\r\n\t", "\n           ", "  "};
    td_buffer_add_string(out, PICK(seed, spaces));
}

static void write_string(td_buffer *out, uint64_t *seed) {
    static const char *const pieces[] = {
        "a",    "Module.", "torch.float32", " ",   "!#[]{},:", "\x7f",   "é",       "€",      "😀",
        "\\\"", "\\\\",    "\\/",           "\\b", "\\f\\n",   "\\r\\t", "\\u001f", "\\u007F"};
    td_buffer_add_char(out, '"');
    for (size_t left = unit_below(seed, 6); left > 0; left--) {
        size_t bits = unit_below(seed, 1 << 20);
        if (unit_below(seed, 8) > 0)
            td_buffer_add_string(out, PICK(seed, pieces));
        else if (unit_below(seed, 2) > 0)
            unit_printf(out, "\\u%04zx", 1 + bits % 0xD7FF);
        else
            unit_printf(out, "\\u%zX\\u%zx", 0xD800 + (bits >> 10), 0xDC00 + (bits & 0x3FF));
    }
    td_buffer_add_char(out, '"');
}

static void write_number(td_buffer *out, uint64_t *seed) {
    static const char *const exponents[] = {"", "", "", "e5", "E-07", "e+30", "e-300"};
    unsigned long long digits = unit_random(seed);
    if (unit_below(seed, 2)) td_buffer_add_char(out, '-');
    unit_printf(out, "%llu", digits >> unit_below(seed, 64));
    if (unit_below(seed, 2)) unit_printf(out, ".%03llu", digits >> unit_below(seed, 64));
    td_buffer_add_string(out, PICK(seed, exponents));
}

static void write_value(td_buffer *out, uint64_t *seed, int depth);

static void write_container(td_buffer *out, uint64_t *seed, bool is_object, size_t count,
                            int depth) {
    td_buffer_add_char(out, is_object ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0) td_buffer_add_char(out, ',');
        if (is_object) {
            write_space(out, seed);
            write_string(out, seed);
            write_space(out, seed);
            td_buffer_add_char(out, ':');
        }
        write_value(out, seed, depth + 1);
    }
    write_space(out, seed);
    td_buffer_add_char(out, is_object ? '}' : ']');
}

static void write_value(td_buffer *out, uint64_t *seed, int depth) {
    static const char *const words[] = {"true", "false", "null"};
    write_space(out, seed);
    size_t kind = unit_below(seed, depth < 6 ? 5 : 3);
    if (kind == 0)
        td_buffer_add_string(out, PICK(seed, words));
    else if (kind == 1)
        write_number(out, seed);
    else if (kind == 2)
        write_string(out, seed);
    else
        write_container(out, seed, kind == 3, unit_below(seed, 5), depth);
    write_space(out, seed);
}

static bool agrees(const td_json_value *value, const cJSON *oracle) {
    double number;
    if (!oracle || !td_text_is(value->key, oracle->string)) return false;
    switch (value->type) {
    case TD_JSON_NULL:
        return cJSON_IsNull(oracle);
    case TD_JSON_BOOL:
        return cJSON_IsBool(oracle) &&
               td_text_is(value->text, cJSON_IsTrue(oracle) ? "true" : "false");
    case TD_JSON_NUMBER:
        return cJSON_IsNumber(oracle) && td_parse_double(value->text, &number) &&
               number == oracle->valuedouble;
    case TD_JSON_STRING:
        return cJSON_IsString(oracle) && td_text_is(value->text, oracle->valuestring);
    default:
        break;
    }
    const cJSON *expected = oracle->child;
    TD_JSON_EACH (child, value) {
        if (!agrees(child, expected)) return false;
        expected = expected->next;
    }
    return !expected && (value->type == TD_JSON_ARRAY ? cJSON_IsArray : cJSON_IsObject)(oracle);
}

static int compare_member(void *context, td_json *json, const td_json_value *member) {
    const cJSON **expected = context;
    bool is_same = *expected && agrees(member, *expected);
    CHECK(is_same, "the value at byte %lld", (long long)json->record_offset);
    if (!is_same) return SQLITE_ABORT;
    *expected = (*expected)->next;
    return SQLITE_OK;
}

TEST(random_documents_agree_with_cjson) {
    td_buffer text = {0};
    for (uint64_t round = 0; round < 10; round++, text.size = 0) {
        uint64_t seed = round;
        write_container(&text, &seed, true, 4000, 0);
        CU_ASSERT(text.size > 3 * WINDOW);
        cJSON *oracle = cJSON_Parse(td_buffer_string(&text));
        const cJSON *expected = cJSON_GetArrayItem(oracle, 0);
        td_error err;
        const char *path = unit_file(td_buffer_text(&text));
        CU_ASSERT_EQUAL(td_json_read_members(path, NULL, compare_member, &expected, &err),
                        SQLITE_OK);
        CU_ASSERT_PTR_NULL(expected);
        cJSON_Delete(oracle);
    }
    td_buffer_free(&text);
}

TEST(numbers_keep_their_spelling_and_include_pythons_words) {
    static const unit_reading cases[] = {
        {"{\"a\":NaN,\"b\":[Infinity,-Infinity]}", "a=#NaN;b=[#Infinity;#-Infinity;];end"},
        {"{\"a\":9007199254740993,\"b\":-0.0,\"c\":1E400}",
         "a=#9007199254740993;b=#-0.0;c=#1E400;end"},
        {"{\"a\":\"NaN\"}", "a=<NaN>;end"},
    };
    CHECK_READINGS(read_members, cases);
}

TEST(escapes_decode_at_each_length_and_lone_surrogates_are_replaced) {
    static const unit_reading cases[] = {
        {"{\"\\u007f\\u0080\":\"\\u07ff\\u0800\"}", "\x7f\xc2\x80=<\xdf\xbf\xe0\xa0\x80>;end"},
        {"{\"\\uffff\":\"\\udbff\\udfff\"}", "\xef\xbf\xbf=<\xf4\x8f\xbf\xbf>;end"},
        {"{\"\\ud83d\":\"\\ude00\\ud83d\"}", "\uFFFD=<\uFFFD\uFFFD>;end"},
        {"{\"\\ud83d\\n\":\"\\ud83d\\ud83d\\ude00\"}", "\uFFFD\n=<\uFFFD😀>;end"},
        {"{\"\":\"\\\\u0041\\\\\"}", "=<\\u0041\\>;end"},
    };
    CHECK_READINGS(read_members, cases);
}

#define DAMAGED(offset, problem) "damaged at " #offset ": the JSON is damaged: " problem
#define TOO_BIG(offset, problem) "damaged at " #offset ": the JSON is beyond a limit: " problem

TEST(damage_is_named_with_its_offset) {
    static const unit_reading cases[] = {
        {" [1]", "damaged at 1: the file is not a JSON object"},
        {"{} x", DAMAGED(3, "more text follows its end")},
        {"{a:1}", DAMAGED(1, "expected a key in quotes")},
        {"{,}", DAMAGED(1, "expected a key in quotes")},
        {"{\"a\":1,}", DAMAGED(7, "expected a key in quotes")},
        {"{\"a\" 1}", DAMAGED(5, "expected : after a key")},
        {"{\"a\":}", DAMAGED(5, "expected a value")},
        {"{\"a\":[1,]}", DAMAGED(8, "expected a value")},
        {"{\"a\":[1}}", DAMAGED(7, "expected , or ]")},
        {"{\"a\":01}", DAMAGED(6, "expected , or }")},
        {"{\"a\":+1}", DAMAGED(5, "expected a value")},
        {"{\"a\":.5}", DAMAGED(5, "expected a value")},
        {"{\"a\":1.}", DAMAGED(7, "expected a digit")},
        {"{\"a\":1e+}", DAMAGED(8, "expected a digit")},
        {"{\"a\":-NaN}", DAMAGED(6, "expected a digit")},
        {"{\"a\":nan}", DAMAGED(5, "expected a value")},
        {"{\"a\":Inf}", DAMAGED(5, "expected a value")},
        {"{\"a\":\"x\ny\"}", DAMAGED(7, "a string is not closed before a control byte")},
        {"{\"a\":\"x\\q\"}", DAMAGED(7, "invalid escape in a string")},
        {"{\"a\":\"\\u12\"}", DAMAGED(6, "invalid escape in a string")},
        {"{\"a\":\"\\ud83d\\u12g4\"}", DAMAGED(12, "invalid escape in a string")},
        {"{\"a\":\"é\xe9\"}", DAMAGED(8, "invalid UTF-8")},
        {"\xef\xbb\xbf{a", DAMAGED(4, "expected a key in quotes")},
    };
    CHECK_READINGS(read_outcome, cases);
    CHECK_READING(read_outcome, (td_text)TD_LITERAL("{\"a\":\0 1}"),
                  DAMAGED(5, "expected a value"));
}

/* Members that between them use every token. A number is whole only once a byte follows it. */
static const struct {
    const char *text, *account;
} members[] = {
    {"{\"a\": -12.5e+10 ", "a=#-12.5e+10;"},
    {",\r\n \"k\\u00e9\" : \"é😀\\\"\\\\\\ud83d\\ude00\"", "ké=<é😀\"\\😀>;"},
    {",\"c\":[NaN, -Infinity, 0, {\"d\": null}, []]", "c=[#NaN;#-Infinity;#0;{d=null;};[];];"},
    {",\"e\":false", "e=false;"},
    {",\"f\":12345678901 ", "f=#12345678901;"},
};

static td_buffer sample_document(void) {
    td_buffer text = {0};
    for (size_t i = 0; i < TD_COUNT(members); i++)
        td_buffer_add_string(&text, members[i].text);
    td_buffer_add_char(&text, '}');
    return text;
}

/* Replaces `account` with that of the members which are whole in the first `size` bytes. */
static void account_for_prefix(td_buffer *account, size_t size) {
    account->size = 0;
    for (size_t i = 0, end = 0; i < TD_COUNT(members); i++) {
        end += strlen(members[i].text);
        if (end <= size) td_buffer_add_string(account, members[i].account);
    }
}

TEST(every_truncation_gives_the_complete_members_and_a_cut) {
    td_buffer text = sample_document();
    td_buffer account = {0};
    for (size_t size = 0; size < text.size; size++) {
        account_for_prefix(&account, size);
        unit_printf(&account, "cut at %zu", size);
        CHECK_READING(read_members, ((td_text){text.data, size}), td_buffer_string(&account));
    }
    td_buffer_free(&text);
    td_buffer_free(&account);
}

TEST(records_and_offsets_survive_the_end_of_a_window_at_every_alignment) {
    td_buffer sample = sample_document();
    td_buffer text = {0};
    td_buffer account = {0};
    for (size_t inside = 0; inside <= sample.size + 1; inside++, text.size = 0) {
        unit_repeat(&text, " ", WINDOW - inside);
        td_buffer_add(&text, td_buffer_text(&sample));
        account_for_prefix(&account, sample.size);
        size_t members_size = account.size;
        unit_printf(&account, "end");
        CHECK_READING(read_members, td_buffer_text(&text), td_buffer_string(&account));

        text.data[text.size - 1] = ']';
        account.size = members_size;
        unit_printf(&account, "damaged at %zu: the JSON is damaged: expected , or }",
                    text.size - 1);
        CHECK_READING(read_members, td_buffer_text(&text), td_buffer_string(&account));
    }
    td_buffer_free(&sample);
    td_buffer_free(&text);
    td_buffer_free(&account);
}

TEST(whole_document_in_a_cut_gzip_stream_is_cut) {
    td_buffer packed = {0};
    unit_gzip(&packed, td_text_of("{\"a\":1}"));
    packed.size--;
    CHECK_READING(read_members, td_buffer_text(&packed), "a=#1;cut at 7");
    td_buffer_free(&packed);
}

TEST(records_may_be_large_and_deep_up_to_the_limits) {
    static const struct {
        const char *opening, *closing;
        size_t times;
        const char *account;
    } cases[] = {
        {"[", "]", 999, "end"},
        {"[", "]", 1000, TOO_BIG(1006, "values are nested more than 1000 deep")},
        {"{\"\":", "}", 100000, TOO_BIG(4003, "values are nested more than 1000 deep")},
        {"0,", "", 999998, "end"},
        {"0,", "", 1 << 20, TOO_BIG(2097156, "a record has more than a million values")},
    };
    td_buffer text = {0};
    for (size_t i = 0; i < TD_COUNT(cases); i++, text.size = 0) {
        td_buffer_add_string(&text, "{\"a\":[");
        unit_repeat(&text, cases[i].opening, cases[i].times);
        td_buffer_add_char(&text, '0');
        unit_repeat(&text, cases[i].closing, cases[i].times);
        td_buffer_add_string(&text, "]}");
        CHECK_READING(read_outcome, td_buffer_text(&text), cases[i].account);
    }
    td_buffer_free(&text);
}

/* Takes the members of "data" one at a time, and gives the offset of each. */
static void read_data(const char *path, td_buffer *out) {
    td_error err;
    td_json json;
    const td_json_value *member = NULL;
    int rc = td_json_open(&json, path, NULL, &err);
    if (rc == SQLITE_OK) rc = td_json_enter_object(&json, "the file");
    while (rc == SQLITE_OK &&
           (rc = td_json_next_member_except(&json, "data", &member)) == SQLITE_ROW) {
        if (member) {
            rc = describe_member(out, &json, member);
            continue;
        }
        rc = td_json_enter_object(&json, "data");
        while (rc == SQLITE_OK && (rc = td_json_next_member(&json, &member)) == SQLITE_ROW) {
            unit_printf(out, "@%lld ", (long long)json.record_offset);
            rc = describe_member(out, &json, member);
        }
        if (rc == SQLITE_DONE) rc = SQLITE_OK;
    }
    unit_outcome(out, rc, &err);
    td_json_close(&json);
}

TEST(large_member_is_entered_and_left_again) {
    static const unit_reading cases[] = {
        {"{\"a\":1,\"data\":{\"x\":2,\"data\":{}},\"b\":3}", "a=#1;@19 x=#2;@28 data={};b=#3;end"},
        {"{\"data\":{},\"b\":3}", "b=#3;end"},
        {"{\"data\": [1]}", "damaged at 9: data is not a JSON object"},
        {"{\"data\":", "cut at 8"},
    };
    CHECK_READINGS(read_data, cases);
}

static int check_lookups(void *context, td_json *json, const td_json_value *object) {
    (void)context, (void)json;
    const td_json_value *list = td_json_member(object, "list");
    CU_ASSERT(td_json_is(list, TD_JSON_ARRAY) && !td_json_member(list, ""));
    CU_ASSERT_FALSE(td_json_is(td_json_member(object, "inner"), TD_JSON_NULL));
    const td_json_value *text = td_json_member(object, "text");
    CHECK_BYTES("text", text ? text->text : TD_NO_TEXT, (td_text)TD_LITERAL("a\0b"));
    return SQLITE_ABORT;
}

TEST(lookup_sees_only_direct_members_and_a_visitor_can_stop_the_reader) {
    td_error err;
    const char *path =
        unit_file(td_text_of("{\"a\":{\"list\":[{\"inner\":null}],\"text\":\"a\\u0000b\"}}"));
    CU_ASSERT_EQUAL(td_json_read_members(path, NULL, check_lookups, NULL, &err), SQLITE_ABORT);
}
