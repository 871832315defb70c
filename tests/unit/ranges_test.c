#include "loaders/base/ranges.h"
#include "tests/unit/support.h"

/* An empty string stands for all. */
static td_ranges parse(const char *text) {
    td_ranges ranges = {0};
    if (*text) CHECK_INT(text, td_ranges_parse(&ranges, td_text_of(text)), SQLITE_OK);
    return ranges;
}

static void check_written(const char *label, const td_ranges *ranges, const char *expected) {
    td_buffer text = {0};
    td_ranges_write(ranges, &text);
    CHECK_TEXT(label, td_buffer_text(&text), expected);
    td_buffer_free(&text);
}

TEST(lists_are_sorted_and_merged) {
    static const char *const cases[][2] = {
        {"0-7,16", "0-7,16"}, {"16, 0 - 7 ", "0-7,16"}, {"3,1,2", "1-3"},
        {"4-4,4", "4"},       {"0-9,2-3", "0-9"},       {"0-2,4-5", "0-2,4-5"},
        {"100-", "100-"},     {"9,5-,4,1", "1,4-"},     {"7-,3-", "3-"},
        {"007", "7"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_ranges ranges = parse(cases[i][0]);
        check_written(cases[i][0], &ranges, cases[i][1]);
        td_ranges_free(&ranges);
    }
}

TEST(malformed_lists_are_refused) {
    static const char *const cases[] = {
        "",    " ",     ",",   "1,",  ",1",  "1,,2", "-",   "-3",
        "7-3", "1-2-3", "1--", "1 2", "1.5", "a",    "1-b", "1000000000000000"};
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_ranges ranges = {0};
        CHECK_INT(cases[i], td_ranges_parse(&ranges, td_text_of(cases[i])), TD_MISUSE);
        td_ranges_free(&ranges);
    }
}

TEST(selecting_all_covers_and_absorbs_any_list) {
    td_ranges all = parse("");
    td_ranges some = parse("2,5-");
    CU_ASSERT(td_ranges_contain(&all, -1));
    CU_ASSERT(td_ranges_contain(&some, INT64_MAX));
    CU_ASSERT(td_ranges_cover(&all, &all));
    CU_ASSERT(td_ranges_cover(&all, &some));
    CU_ASSERT_FALSE(td_ranges_cover(&some, &all));
    CU_ASSERT_EQUAL(td_ranges_add(&all, &some), SQLITE_OK);
    check_written("all and some", &all, "");
    CU_ASSERT_EQUAL(td_ranges_add(&some, &all), SQLITE_OK);
    check_written("some and all", &some, "");
    td_ranges_free(&all);
    td_ranges_free(&some);
}

enum { VALUES = 16 };

static td_ranges random_ranges(uint64_t *seed, unsigned *members) {
    td_buffer text = {0};
    *members = 0;
    for (size_t left = 1 + unit_below(seed, 4); left > 0; left--) {
        size_t first = unit_below(seed, VALUES - 3);
        size_t last = first + unit_below(seed, 4);
        unit_printf(&text, "%zu-%zu%s", first, last, left > 1 ? "," : "");
        *members |= (2U << last) - (1U << first);
    }
    td_ranges ranges = parse(td_buffer_string(&text));
    td_buffer_free(&text);
    return ranges;
}

TEST(ranges_behave_like_sets_of_bits) {
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        unsigned in_a;
        unsigned in_b;
        td_ranges a = random_ranges(&seed, &in_a);
        td_ranges b = random_ranges(&seed, &in_b);
        CHECK(td_ranges_cover(&a, &b) == !(in_b & ~in_a), "%X covers %X", in_a, in_b);
        CU_ASSERT_EQUAL(td_ranges_add(&a, &b), SQLITE_OK);
        unsigned in_sum = 0;
        for (int value = 0; value <= VALUES; value++)
            in_sum |= (unsigned)td_ranges_contain(&a, value) << value;
        CHECK_INT("members of the sum", in_sum, in_a | in_b);
        td_ranges_free(&a);
        td_ranges_free(&b);
    }
}
