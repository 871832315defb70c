#include "ext/statistics/fold.h"
#include "tests/unit/unit.h"

/* A hash of a sequence. Merging is associative but not commutative, so order matters. */
typedef struct sequence {
    uint64_t hash, scale;
} sequence;

enum { BASE = 1000003, ROWS = 5000 };

static uint64_t hash_row(const td_wide *row) {
    return (uint64_t)(td_narrow(row[0]) * 31 + td_narrow(row[1]));
}

static void summarize(void *summary, const td_wide *row) {
    *(sequence *)summary = (sequence){hash_row(row), BASE};
}

static void merge(void *summary, const void *following) {
    sequence *run = summary;
    const sequence *next = following;
    *run = (sequence){run->hash * next->scale + next->hash, run->scale * next->scale};
}

static const td_fold_rules rules = {2, sizeof(sequence), summarize, merge};

TEST(fold_summarizes_exactly_the_rows_it_holds_in_order) {
    static uint64_t hashes[ROWS];
    td_fold fold = {0};
    uint64_t seed = 1;
    for (size_t start = 0, end = 0; start < ROWS;) {
        uint64_t percent_pushes = end / 250 % 2 == 0 ? 70 : 25;
        if (end < ROWS && (start == end || unit_random(&seed) % 100 < percent_pushes)) {
            td_wide row[] = {td_widen((double)(unit_random(&seed) % 1000)), td_widen((double)end)};
            hashes[end++] = hash_row(row);
            CU_ASSERT(td_fold_push(&fold, &rules, row));
        } else {
            start++;
            CU_ASSERT(td_fold_pop(&fold, &rules));
        }
        uint64_t expected = 0;
        for (size_t i = start; i < end; i++)
            expected = expected * BASE + hashes[i];
        sequence summary = {0};
        CU_ASSERT_EQUAL(td_fold_summary(&fold, &rules, &summary), start < end);
        CU_ASSERT_EQUAL(summary.hash, expected);
    }
    td_fold_free(&fold);
}

TEST(empty_fold_stays_empty) {
    td_fold fold = {0};
    sequence summary;
    CU_ASSERT(td_fold_pop(&fold, &rules));
    CU_ASSERT_FALSE(td_fold_summary(&fold, &rules, &summary));
    td_fold_free(&fold);
}
