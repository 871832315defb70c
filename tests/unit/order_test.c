/* Values are small whole numbers, so a tally of each is enough to know every nth. */
#include "ext/statistics/order.h"
#include "tests/unit/unit.h"

/* Enough values for a tree of three levels. */
enum { VALUES = 12000, DISTINCT = 3000 };

typedef enum { RANDOM, RISING, FALLING, EQUAL, TWO_VALUES, PATTERNS } pattern;

typedef struct trial {
    td_order order;
    size_t tally[DISTINCT];
    size_t count;
    uint64_t seed;
} trial;

static size_t value_at(pattern kind, uint64_t index) {
    size_t rising = index * DISTINCT / VALUES;
    switch (kind) {
    case RISING:
        return rising;
    case FALLING:
        return DISTINCT - 1 - rising;
    case EQUAL:
        return 7;
    default:
        return unit_random(&index) % (kind == TWO_VALUES ? 2 : DISTINCT);
    }
}

static void add(trial *t, size_t value) {
    CU_ASSERT(td_order_add(&t->order, (double)value));
    t->tally[value]++;
    t->count++;
}

static void take_out(trial *t, size_t value) {
    CU_ASSERT(td_order_remove(&t->order, (double)value));
    t->tally[value]--;
    t->count--;
}

static void check_random_rank(trial *t) {
    REQUIRE(t->order.count == t->count);
    if (t->count == 0) return;
    size_t nth = unit_random(&t->seed) % t->count;
    size_t value = 0;
    size_t below = 0;
    while (below + t->tally[value] <= nth)
        below += t->tally[value++];
    CU_ASSERT_EQUAL(td_order_at(&t->order, nth), value);
    CU_ASSERT_EQUAL(td_order_count_below(&t->order, (double)value), below);
    CU_ASSERT_EQUAL(td_order_count_below(&t->order, (double)value + 0.5), below + t->tally[value]);
}

TEST(ordered_values_are_selected_from_collected_values) {
    for (pattern kind = 0; kind < PATTERNS; kind++) {
        for (size_t count = 1; count <= VALUES; count += count / 2 + 1) {
            trial t = {.seed = count};
            for (size_t i = 0; i < count; i++)
                add(&t, value_at(kind, i));
            for (int question = 0; question < 50; question++)
                check_random_rank(&t);
            td_order_free(&t.order);
        }
    }
}

TEST(ordered_values_follow_a_frame_that_grows_slides_and_shrinks) {
    static const size_t widths[] = {1, 70, 700, 9000};
    for (pattern kind = 0; kind < PATTERNS; kind++) {
        for (const size_t *width = widths; width < widths + TD_COUNT(widths); width++) {
            trial t = {.seed = *width};
            for (size_t i = 0; i < VALUES + *width; i++) {
                if (i < VALUES) add(&t, value_at(kind, i));
                if (i >= *width) take_out(&t, value_at(kind, i - *width));
                if (i % 5 == 4) check_random_rank(&t);
            }
            CU_ASSERT_EQUAL(t.order.count, 0);
            td_order_free(&t.order);
        }
    }
}

TEST(removing_an_absent_value_changes_nothing) {
    trial t = {0};
    CU_ASSERT(td_order_remove(&t.order, 1));
    for (size_t i = 0; i < 200; i++)
        add(&t, i);
    CU_ASSERT(td_order_remove(&t.order, 99.5));
    CU_ASSERT(td_order_remove(&t.order, 200));
    check_random_rank(&t);
    td_order_free(&t.order);
}
