#include "ext/statistics/interval_union.h"
#include "tests/unit/unit.h"

enum { SLOTS = 60, CELLS = 500, CHANGES = 4000 };

typedef struct cells {
    int start, end;
} cells;

static td_interval interval(double start, double end) {
    return (td_interval){td_widen(start), td_widen(end)};
}

/* Paints the intervals onto unit cells and counts those. */
static size_t painted_cells(const cells *slots) {
    bool painted[CELLS] = {0};
    size_t count = 0;
    for (const cells *slot = slots; slot < slots + SLOTS; slot++) {
        for (int cell = slot->start; cell < slot->end; cell++) {
            if (!painted[cell]) count++;
            painted[cell] = true;
        }
    }
    return count;
}

static void check_random_changes(uint64_t longest) {
    td_interval_union tree = {0};
    cells slots[SLOTS] = {0};
    uint64_t seed = longest;
    for (int i = 0; i < CHANGES; i++) {
        cells *slot = &slots[unit_random(&seed) % SLOTS];
        if (slot->end > 0) {
            CU_ASSERT(td_interval_union_remove(&tree, interval(slot->start, slot->end)));
            *slot = (cells){0};
        } else {
            slot->start = (int)(unit_random(&seed) % (CELLS - longest));
            slot->end = slot->start + 1 + (int)(unit_random(&seed) % longest);
            CU_ASSERT(td_interval_union_add(&tree, interval(slot->start, slot->end)));
        }
        CU_ASSERT_EQUAL(td_narrow(td_interval_union_covered(&tree)), painted_cells(slots));
    }
    td_interval_union_free(&tree);
}

TEST(interval_tree_measures_the_union_as_intervals_come_and_go) {
    check_random_changes(1);
    check_random_changes(20);
    check_random_changes(CELLS - 5);
}

TEST(a_huge_interval_leaves_no_trace) {
    td_interval_union tree = {0};
    td_interval huge = interval(-1e300, 1e300);
    CU_ASSERT(td_interval_union_add(&tree, huge));
    CU_ASSERT(td_interval_union_add(&tree, interval(1, 1.25)));
    CU_ASSERT(td_interval_union_remove(&tree, huge));
    CU_ASSERT_EQUAL(td_narrow(td_interval_union_covered(&tree)), 0.25);
    td_interval_union_free(&tree);
}
