/* The sweep, and with it the sorter and the spool under it. */
#include "loaders/profile/enclosure.h"
#include "tests/unit/support.h"

enum { LANES = 3, SPANS = 600, POINTS = 2000, TIMES = 5000, NO_SPAN = -1 };

typedef struct scene {
    td_interval spans[SPANS];
    size_t visited;
} scene;

/* Of the spans around the point, the latest to start, and of those the first to end. */
static int64_t innermost_by_search(const scene *known, const td_interval *point) {
    const td_interval *best = NULL;
    for (const td_interval *span = known->spans; span < known->spans + SPANS; span++) {
        if (span->lane != point->lane || span->start > point->start) continue;
        if (point->start >= span->end && point->start != span->start) continue;
        if (!best || span->start > best->start ||
            (span->start == best->start && span->end <= best->end))
            best = span;
    }
    return best ? best->id : NO_SPAN;
}

static int check_point(void *context, const td_interval *point, const td_interval *span) {
    scene *known = context;
    known->visited++;
    CHECK_INT("span", span ? span->id : NO_SPAN, innermost_by_search(known, point));
    return SQLITE_OK;
}

static td_interval random_point(uint64_t *seed, int64_t id) {
    int64_t lane = (int64_t)(unit_random(seed) % LANES);
    int64_t time = (int64_t)(unit_random(seed) % TIMES);
    return (td_interval){.lane = lane, .start = time, .end = time, .id = id, .is_point = true};
}

TEST(each_point_finds_its_innermost_span_whatever_the_budget) {
    static const size_t budgets[] = {1 << 20, 30000, 720};
    uint64_t seed = 7;
    for (size_t i = 0; i < TD_COUNT(budgets); i++) {
        td_error err;
        scene known = {0};
        td_sorter intervals = td_enclosure_make(budgets[i], &err);
        for (int64_t id = 0; id < POINTS; id++) {
            td_interval point = random_point(&seed, id);
            CHECK_INT("point", td_sorter_add(&intervals, &point), SQLITE_OK);
            if (id >= SPANS) continue;
            td_interval *span = &known.spans[id];
            *span = random_point(&seed, id);
            span->is_point = false;
            span->end = span->start + (int64_t)(unit_random(&seed) % 60);
            CHECK_INT("span", td_sorter_add(&intervals, span), SQLITE_OK);
        }
        CHECK_INT("sweep", td_enclosure_sweep(&intervals, check_point, &known), SQLITE_OK);
        CHECK_INT("points", known.visited, POINTS);
        CHECK_INT("spilled", intervals.spool.has_file, i > 0);
        td_sorter_free(&intervals);
    }
}
