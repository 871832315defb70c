#include "loaders/store/insert/keyed_row.h"
#include "tests/unit/support.h"

enum { MOST_ROWS = 1000, KEYS = 81 };

/* Keys in rising order. Their fields are the digits of `number` in base 3, spread so far apart
 * that a comparison by subtraction or in 32 bits would go wrong. */
static td_key nth_key(size_t number) {
    static const int64_t digits[] = {-INT64_MAX, 0, INT64_C(1) << 62};
    return (td_key){digits[number / 27], digits[number / 9 % 3], digits[number / 3 % 3],
                    digits[number % 3]};
}

static bool sorts_stably(const size_t *numbers, size_t count) {
    static td_keyed_row rows[MOST_ROWS];
    static td_keyed_row spare[MOST_ROWS];
    for (size_t i = 0; i < count; i++)
        rows[i] = (td_keyed_row){.key = nth_key(numbers[i]), .source_id = (int64_t)i};
    td_keyed_rows_sort(rows, count, spare + MOST_ROWS - count);

    const td_keyed_row *next = rows;
    for (size_t number = 0; number < KEYS; number++)
        for (size_t i = 0; i < count; i++)
            if (numbers[i] == number && next++->source_id != (int64_t)i) return false;
    return true;
}

TEST(keys_compare_by_rank_step_target_and_metric) {
    for (size_t a = 0; a < KEYS; a++) {
        for (size_t b = 0; b < KEYS; b++) {
            td_key keys[] = {nth_key(a), nth_key(b)};
            CHECK_INT("order", td_key_compare(&keys[0], &keys[1]), (a > b) - (a < b));
        }
    }
}

TEST(sort_is_stable_whatever_the_count_and_the_first_order) {
    static size_t shuffled[MOST_ROWS];
    static size_t rising[MOST_ROWS];
    static size_t falling[MOST_ROWS];
    static size_t in_runs[MOST_ROWS];
    uint64_t seed = 1;
    for (size_t count = 0; count <= MOST_ROWS; count += 1 + count / 16) {
        for (size_t i = 0; i < count; i++) {
            shuffled[i] = unit_below(&seed, KEYS);
            rising[i] = i * KEYS / count;
            falling[i] = KEYS - 1 - rising[i];
            in_runs[i] = i % 7;
        }
        CHECK(sorts_stably(shuffled, count), "%zu shuffled rows", count);
        CHECK(sorts_stably(rising, count), "%zu rising rows", count);
        CHECK(sorts_stably(falling, count), "%zu falling rows", count);
        CHECK(sorts_stably(in_runs, count), "%zu rows in short runs", count);
    }
}
