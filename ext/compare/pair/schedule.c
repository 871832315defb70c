#include "ext/compare/pair/schedule.h"

#include "loaders/base/number.h"

#include <stdlib.h>

/* How the numbers of one axis, rank or step, correspond. */
typedef struct axis {
    const td_ranges *selected;
    const td_shift *shifts;
    size_t count; /* with none, equal numbers are paired */
} axis;

static bool to_golden(const axis *numbers, int64_t target, int64_t *golden) {
    *golden = target;
    if (!td_ranges_contain(numbers->selected, target)) return false;
    for (size_t i = 0; i < numbers->count; i++) {
        const td_shift *pair = &numbers->shifts[i];
        *golden = target + pair->shift;
        if (target >= pair->first && target <= pair->last) return true;
    }
    return numbers->count == 0;
}

static bool to_target(const axis *numbers, int64_t golden, int64_t *target) {
    int64_t back = 0;
    for (size_t i = 0; i < numbers->count; i++) {
        *target = golden - numbers->shifts[i].shift;
        if (to_golden(numbers, *target, &back) && back == golden) return true;
    }
    *target = golden;
    return numbers->count == 0 && td_ranges_contain(numbers->selected, golden);
}

static int64_t number_at(const td_run *run, size_t index, bool is_step) {
    return is_step ? run->dumps[index].step : run->dumps[index].rank;
}

static bool has_only_one(const td_run *run, bool is_step) {
    for (size_t i = 1; i < run->dump_count; i++)
        if (number_at(run, i, is_step) != number_at(run, 0, is_step)) return false;
    return true;
}

/* Runs of one step each, or of one rank each, are paired whatever their numbers. */
static axis make_axis(const td_run *target, const td_run *golden, const td_compare_options *options,
                      bool is_step, td_shift *room) {
    const td_shifts *given = is_step ? &options->pair_steps : &options->pair_ranks;
    axis numbers = {is_step ? &options->steps : &options->ranks, given->items, given->count};
    if (given->count > 0 || !has_only_one(target, is_step) || !has_only_one(golden, is_step))
        return numbers;
    int64_t only = number_at(target, 0, is_step);
    *room = (td_shift){only, only, number_at(golden, 0, is_step) - only};
    return (axis){numbers.selected, room, 1};
}

static int by_step_and_rank(const void *left, const void *right) {
    td_rank_step a = ((const td_dump_pair *)left)->target,
                 b = ((const td_dump_pair *)right)->target;
    return a.step != b.step ? td_compare_ints(a.step, b.step) : td_compare_ints(a.rank, b.rank);
}

int td_schedule_make(td_schedule *schedule, const td_run *target, const td_run *golden,
                     const td_compare_options *options) {
    td_shift rooms[2];
    axis ranks = make_axis(target, golden, options, false, &rooms[0]);
    axis steps = make_axis(target, golden, options, true, &rooms[1]);
    td_dump_pair *next = calloc(target->dump_count + golden->dump_count, sizeof *next);
    *schedule = (td_schedule){.pairs = next};
    if (!next) return SQLITE_NOMEM;

    for (size_t i = 0; i < target->dump_count; i++) {
        next->target = target->dumps[i];
        next += to_golden(&ranks, next->target.rank, &next->golden.rank) &&
                to_golden(&steps, next->target.step, &next->golden.step);
    }
    for (size_t i = 0; i < golden->dump_count; i++) {
        next->golden = golden->dumps[i];
        next += to_target(&ranks, next->golden.rank, &next->target.rank) &&
                to_target(&steps, next->golden.step, &next->target.step) &&
                !td_run_has(target, next->target);
    }
    schedule->count = (size_t)(next - schedule->pairs);
    qsort(schedule->pairs, schedule->count, sizeof *next, by_step_and_rank);
    if (schedule->count > 0) return SQLITE_OK;
    return td_fail(target->db.err, SQLITE_ERROR,
                   "neither run has any of the chosen ranks and steps");
}
