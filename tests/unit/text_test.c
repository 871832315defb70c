#include "tests/unit/support.h"

TEST(affixes_are_cut_only_where_they_stand) {
    static const struct {
        const char *text, *affix, *less_prefix, *less_suffix;
    } cases[] = {
        {"rank12", "rank", "12", NULL}, {"a.csv", ".csv", NULL, "a"}, {"aba", "a", "ba", "ab"},
        {"ab", "ab", "", ""},           {"ab", "abc", NULL, NULL},    {"ab", "", "ab", "ab"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        const char *whole = cases[i].text;
        td_text front = td_text_of(whole);
        td_text back = front;
        CHECK_INT(whole, td_text_cut_prefix(&front, cases[i].affix), !!cases[i].less_prefix);
        CHECK_INT(whole, td_text_cut_suffix(&back, cases[i].affix), !!cases[i].less_suffix);
        CHECK_TEXT(whole, front, cases[i].less_prefix ? cases[i].less_prefix : whole);
        CHECK_TEXT(whole, back, cases[i].less_suffix ? cases[i].less_suffix : whole);
    }
}

TEST(splitting_keeps_empty_parts_from_either_end) {
    static const struct {
        const char *text;
        size_t count;
        const char *parts[4];
    } cases[] = {
        {NULL, 0, {NULL}},    {"", 1, {""}},        {"a", 1, {"a"}},
        {"a.", 2, {"a", ""}}, {".a", 2, {"", "a"}}, {"ab..c", 3, {"ab", "", "c"}},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_text front = td_text_of(cases[i].text);
        td_text back = front;
        for (size_t n = 0; n < cases[i].count; n++) {
            CHECK_TEXT("first", td_text_take_first(&front, '.'), cases[i].parts[n]);
            CHECK_TEXT("last", td_text_take_last(&back, '.'),
                       cases[i].parts[cases[i].count - 1 - n]);
        }
        CHECK_TEXT("after the last", td_text_take_first(&front, '.'), NULL);
        CHECK_TEXT("before the first", td_text_take_last(&back, '.'), NULL);
    }
}

TEST(find_agrees_with_strstr) {
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char letters[16] = "";
        for (size_t i = 0; i + 1 < sizeof letters; i++)
            letters[i] = (char)('a' + unit_below(&seed, 2));
        letters[10] = '\0';
        const char *text = letters + unit_below(&seed, 11);
        const char *needle = letters + 11 + unit_below(&seed, 5);
        CHECK(td_text_find(td_text_of(text), td_text_of(needle)) == strstr(text, needle),
              "<%s> in <%s>", needle, text);
    }
}

TEST(comparisons_stop_at_the_end_of_the_view) {
    static const char *const choices[] = {"norm", "max", NULL};
    td_text max = {"maximum", 3};
    CU_ASSERT(td_text_is_among(max, choices));
    CU_ASSERT(td_text_is_nocase(max, "MAX"));
    CU_ASSERT_FALSE(td_text_is_nocase(max, "maxi"));
    CU_ASSERT_FALSE(td_text_is_nocase(max, "ma"));
    CU_ASSERT_FALSE(td_text_starts_with(max, "maxi"));
    CU_ASSERT_PTR_NULL(td_text_find(max, td_text_of("xi")));
    CU_ASSERT_FALSE(td_text_is_nocase((td_text)TD_LITERAL("max\0"), "max"));
}

TEST(letter_case_and_digits_are_those_of_ascii) {
    CU_ASSERT_FALSE(td_text_is_nocase(td_text_of("[@"), "{`"));
    CU_ASSERT_FALSE(td_text_is_nocase(td_text_of("É"), "é"));
    CU_ASSERT(td_text_is_digits(td_text_of("0123456789")));
    static const char *const others[] = {"", "-1", "1.0", "/", ":", "٣", "²"};
    for (size_t i = 0; i < TD_COUNT(others); i++)
        CHECK_INT(others[i], td_text_is_digits(td_text_of(others[i])), false);
}

TEST(trim_takes_spaces_and_tabs_from_both_ends) {
    static const char *const cases[][2] = {
        {" \ta b\t ", "a b"}, {"  ", ""}, {"", ""}, {"\na\n", "\na\n"}, {NULL, NULL}};
    for (size_t i = 0; i < TD_COUNT(cases); i++)
        CHECK_TEXT("trimmed", td_text_trim(td_text_of(cases[i][0])), cases[i][1]);
}

/* The length of the character at `bytes` by the Unicode Standard's table of well-formed byte
 * sequences, or 0. */
static size_t well_formed_size(const unsigned char *bytes) {
    static const struct {
        unsigned char first[2], second[2], size;
    } forms[] = {
        {{0xC2, 0xDF}, {0x80, 0xBF}, 2}, {{0xE0, 0xE0}, {0xA0, 0xBF}, 3},
        {{0xE1, 0xEC}, {0x80, 0xBF}, 3}, {{0xED, 0xED}, {0x80, 0x9F}, 3},
        {{0xEE, 0xEF}, {0x80, 0xBF}, 3}, {{0xF0, 0xF0}, {0x90, 0xBF}, 4},
        {{0xF1, 0xF3}, {0x80, 0xBF}, 4}, {{0xF4, 0xF4}, {0x80, 0x8F}, 4},
    };
    for (size_t i = 0; i < TD_COUNT(forms); i++)
        if (bytes[0] >= forms[i].first[0] && bytes[0] <= forms[i].first[1] &&
            bytes[1] >= forms[i].second[0] && bytes[1] <= forms[i].second[1])
            return forms[i].size;
    return 0;
}

TEST(utf8_accepts_exactly_the_well_formed_first_two_bytes) {
    for (unsigned pair = 0x8000; pair <= 0xFFFF; pair++) {
        unsigned char bytes[] = {pair >> 8, pair & 0xFF, 0x80, 0xBF};
        size_t size = td_text_utf8_prefix((td_text){(const char *)bytes, sizeof bytes});
        if (!CHECK(size == well_formed_size(bytes), "%04X gives %zu", pair, size)) break;
    }
}

TEST(utf8_prefix_ends_at_the_first_fault_wherever_it_stands) {
    static const char *const faults[] = {
        "\x80", "\xff", "\xc3", "\xe2\x82", "\xe2\x82z", "\xf0\x9f\x98", "\xf0\x9f\x98\xc3\xa9"};
    td_buffer text = {0};
    for (size_t i = 0; i < TD_COUNT(faults); i++) {
        for (size_t ascii = 0; ascii <= 17; ascii++) {
            text.size = 0;
            unit_printf(&text, "é€😀%*s%s", (int)ascii, "", faults[i]);
            CHECK_INT("at the end", td_text_utf8_prefix(td_buffer_text(&text)), 9 + ascii);
            unit_repeat(&text, "z", 16);
            CHECK_INT("in the middle", td_text_utf8_prefix(td_buffer_text(&text)), 9 + ascii);
        }
    }
    CHECK_INT("a view that splits a character", td_text_utf8_prefix((td_text){"a€", 3}), 1);
    td_buffer_free(&text);
}
