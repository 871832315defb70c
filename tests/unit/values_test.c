#include "loaders/records/record.h"
#include "tests/unit/support.h"

/* A statistic that the file does not give. */
#define NONE 12345.0

TEST(flags_are_set_only_where_an_element_must_be_nan_or_infinite) {
    static const struct {
        const char *tensor;
        double of[TD_NANS + 1]; /* norm, max, min, mean, zeros, nans */
        bool has_nan, has_inf;
    } cases[] = {
        {"finite", {2, 1, -1, 0, 0, 0}, false, false},
        {"empty", {NONE, NONE, NONE, NONE, NONE, NONE}, false, false},
        {"a NaN element", {NAN, NAN, NAN, NAN, NONE, NONE}, true, false},
        {"an overflowing norm", {INFINITY, 1e30, -1e30, 0, NONE, NONE}, false, false},
        {"an overflowing mean", {INFINITY, 6e4, 6e4, INFINITY, NONE, NONE}, false, false},
        {"+Inf", {INFINITY, INFINITY, 0, INFINITY, NONE, NONE}, false, true},
        {"-Inf", {INFINITY, 0, -INFINITY, -INFINITY, NONE, NONE}, false, true},
        {"both infinities", {INFINITY, INFINITY, -INFINITY, NAN, NONE, NONE}, false, true},
        {"bool, in a monitor", {1, 1, 0, 0.5, NAN, 0}, false, false},
        {"only a count of NaNs", {NONE, NONE, NONE, NONE, NONE, 3}, true, false},
        {"only a NaN norm", {NAN, NONE, NONE, NONE, NONE, NONE}, true, false},
        {"only a NaN minimum", {NONE, NONE, NAN, NONE, NONE, NONE}, true, false},
        {"only a NaN mean", {NONE, NONE, NONE, NAN, NONE, NONE}, false, false},
        {"a NaN norm and no NaNs counted", {NAN, NONE, NONE, NONE, NONE, 0}, false, false},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        /* Loaders reuse a row, so what an absent statistic held before must not count. */
        td_row row = {.values.of = {NAN, INFINITY, INFINITY, NAN, NAN, 1}};
        for (td_statistic statistic = 0; statistic <= TD_NANS; statistic++)
            if (cases[i].of[statistic] != NONE)
                td_values_set(&row.values, statistic, cases[i].of[statistic]);
        td_row_judge(&row);
        CHECK_INT(cases[i].tensor, row.has_nan, cases[i].has_nan);
        CHECK_INT(cases[i].tensor, row.has_inf, cases[i].has_inf);
    }
}

TEST(statistics_are_numbered_as_the_bits_of_nan_mask) {
    td_text columns = td_text_of("norm max min mean zeros nans entropy softmax_max sr kernel_norm "
                                 "std_x jacobian proxy token_similarity router_weight_similarity "
                                 "per_token_expert_entropy count total");
    for (td_statistic bit = 0; bit < TD_STATISTICS; bit++) {
        td_text column = td_text_take_first(&columns, ' ');
        CHECK_TEXT("name", column, td_statistic_name(bit));
        CHECK_INT("number", td_statistic_find(column), bit);
    }
    CHECK_INT("Max", td_statistic_find(td_text_of("Max")), TD_MAX);
    CHECK_INT("shape", td_statistic_find(td_text_of("shape")), TD_NO_STATISTIC);
}
