#include "loaders/base/number.h"
#include "tests/unit/support.h"

TEST(times_become_nanoseconds_without_a_double) {
    static const struct {
        const char *text;
        int power;
        int64_t expected;
    } cases[] = {
        {"1736408883704643.212", 3, 1736408883704643212},
        {"1760000000123456.001", 3, 1760000000123456001},
        {"56635864652.490005", 3, 56635864652490},
        {"79089.52021875", 3, 79089520},
        {"0.9995", 3, 1000},
        {"0.0005", 3, 1},
        {"0.00049", 3, 0},
        {"0.00005", 3, 0},
        {"-1", 3, -1000},
        {"0", 3, 0},
        {"000.000e9", 3, 0},
        {"9.5e-05", 6, 95},
        {"1.5E3", 3, 1500000},
        {"4611686018427387903", 0, 4611686018427387903},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        int64_t value = -7;
        CHECK_INT(cases[i].text, td_parse_scaled(td_text_of(cases[i].text), cases[i].power, &value),
                  true);
        CHECK_INT(cases[i].text, value, cases[i].expected);
    }
}

TEST(what_is_no_time_or_too_large_is_refused) {
    static const char *const texts[] = {
        "", "-", "1,5", "nan", "inf", "1e", "4611686018427387.904", "1e30"};
    for (size_t i = 0; i < TD_COUNT(texts); i++) {
        int64_t value;
        CHECK_INT(texts[i], td_parse_scaled(td_text_of(texts[i]), 3, &value), false);
    }
}
