#include "ext/compare/judge/metrics.h"

#include "ext/compare/judge/mask.h"

#include <math.h>

/* An integer tensor's mean and norm are worked out in float32. */
#define INTEGER_MOMENT_NOISE 1e-5

static bool names_a_device(td_text text) {
    return td_text_has(text, "npu") || td_text_has(text, "cpu") || td_text_has(text, "cuda");
}

static bool has(const td_leaf *leaf, td_statistic statistic) {
    return leaf->known & TD_BIT(statistic);
}

static bool is_same_number(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool is_boolean(const td_leaf *leaf) {
    return leaf->type && strcmp(leaf->type->family, "bool") == 0;
}

static td_gap gap_between(double target, double golden) {
    double difference = target - golden;
    if (isnan(difference)) return (td_gap){TD_GAP_NAN, NAN, NAN};
    if (isinf(target) || isinf(golden)) return (td_gap){TD_GAP_INFINITE, difference, difference};
    if (golden == 0) return (td_gap){TD_GAP_FROM_ZERO, difference, INFINITY};
    return (td_gap){TD_GAP_FINITE, difference, fabs(difference / golden)};
}

td_gap td_gap_in(const td_match *match, td_statistic statistic) {
    static const td_gap none = {TD_GAP_NONE, 0, 0}, not_numbers = {TD_GAP_NOT_NUMBERS, NAN, NAN};
    const td_leaf *target = match->target, *golden = match->golden;
    if (!td_is_matched(match)) return (td_gap){TD_GAP_UNMATCHED, NAN, NAN};
    if (has(target, statistic) != has(golden, statistic)) return not_numbers;
    if (has(target, statistic)) {
        if (is_same_number(target->of[statistic], golden->of[statistic])) return none;
        if (is_boolean(target) || is_boolean(golden)) return not_numbers;
        return gap_between(target->of[statistic], golden->of[statistic]);
    }
    if (td_text_equal(target->text, golden->text)) return none;
    if (names_a_device(target->text) && names_a_device(golden->text))
        return (td_gap){TD_GAP_DEVICES, NAN, NAN};
    return not_numbers;
}

static double finite_size(const td_match *match, td_statistic statistic) {
    double target = fabs(match->target->of[statistic]), golden = fabs(match->golden->of[statistic]);
    return fmax(isfinite(target) ? target : 0, isfinite(golden) ? golden : 0);
}

static bool has_elements(const td_match *match) {
    return match->files && match->files->status >= TD_PAIR_SCALAR;
}

double td_match_norm(const td_match *match) {
    if (has_elements(match)) return fmax(match->files->target.norm, match->files->golden.norm);
    return finite_size(match, TD_NORM);
}

static double ratio(double difference, double size) {
    return difference == 0 ? 0 : fabs(difference) / size;
}

/* A mean or a minimum near zero has any relative error, so each is set against the size of the
 * elements instead. */
static double error_in(const td_match *match, td_statistic statistic) {
    double target = match->target->of[statistic], golden = match->golden->of[statistic];
    bool is_extreme = statistic == TD_MAX || statistic == TD_MIN;
    if (is_same_number(target, golden)) return 0;
    /* A sum may overflow although every element is finite. The extremes tell. */
    if (!isfinite(target) || !isfinite(golden))
        return is_extreme || !has(match->target, TD_MAX) ? INFINITY : 0;

    double largest = fmax(finite_size(match, TD_MAX), finite_size(match, TD_MIN));
    double norm = finite_size(match, TD_NORM);
    double typical =
        norm > 0 && match->target->count > 0 ? norm / sqrt(match->target->count) : largest;
    double size = is_extreme ? largest : statistic == TD_MEAN ? typical : norm;
    double error = ratio(target - golden, fmax(size, finite_size(match, statistic)));
    return !is_extreme && error < INTEGER_MOMENT_NOISE && td_leaf_is_discrete(match->target)
               ? 0
               : error;
}

static void measure_statistics(td_match *match) {
    for (td_statistic statistic = TD_NORM; statistic <= TD_MEAN; statistic++) {
        if (!has(match->target, statistic) || !has(match->golden, statistic)) continue;
        double error = error_in(match, statistic);
        if (match->evidence == TD_BY_STATISTIC && error <= match->error) continue;
        match->evidence = TD_BY_STATISTIC;
        match->error = error;
        match->worst = statistic;
    }
}

static double element_error(const td_match *match) {
    const td_tensor_pair *files = match->files;
    if (files->nonfinite_mismatches > 0 || files->opposite_infinities > 0) return INFINITY;
    double error = ratio(files->distance, td_match_norm(match));
    /* One wrong element hides in the norm of many. But a gradient's single elements come and go
     * with the rounding of a ReLU's input. */
    if (match->op->direction != TD_FORWARD) return error;
    return fmax(error, ratio(files->largest_difference,
                             fmax(files->target.largest, files->golden.largest)));
}

static bool are_masked(const td_match *match) {
    return !td_op_is_gradient(match->op) && td_leaf_is_masked(match->target) &&
           td_leaf_is_masked(match->golden);
}

/* Of the scores only the largest shows. A softmax feels its absolute error, so a small one is set
 * against 1. */
static double largest_score_error(const td_match *match) {
    double target = match->target->of[TD_MAX], golden = match->golden->of[TD_MAX];
    if (target == match->target->of[TD_MIN] && golden == match->golden->of[TD_MIN]) return 0;
    return ratio(target - golden, fmax(1, finite_size(match, TD_MAX)));
}

/* Where the two masks have one fill, the error so far tells whether they hide as much. */
static void measure_behind_mask(td_match *match) {
    bool is_exact = match->evidence == TD_BY_ELEMENTS && match->files->distance == 0;
    if (is_exact) return;
    match->is_swamped = true;
    double error = largest_score_error(match);
    if (td_masks_are_alike(match->target, match->golden) && error <= match->error) return;
    match->evidence = TD_BY_STATISTIC;
    match->error = error;
    match->worst = TD_MAX;
}

static td_text next_long_axis(td_text *shape) {
    for (;;) {
        td_text axis = td_text_take_first(shape, ',');
        td_text_cut_prefix(&axis, "[");
        td_text_cut_suffix(&axis, "]");
        if (!td_text_is(axis, "1")) return axis;
    }
}

/* Frameworks differ in the axes of length 1 that they keep. */
static bool have_same_shape(td_text a, td_text b) {
    if (td_text_equal(a, b) || !a.data || !b.data) return true;
    while (a.data || b.data)
        if (!td_text_equal(next_long_axis(&a), next_long_axis(&b))) return false;
    return true;
}

static bool have_like_checksums(const td_leaf *a, const td_leaf *b) {
    bool have_same_type = a->type ? a->type == b->type : td_text_equal(a->dtype, b->dtype);
    return a->checksum.data && a->checksum.size == b->checksum.size && have_same_type;
}

static void conclude(td_match *match, td_evidence evidence, double error) {
    match->evidence = evidence;
    match->error = error;
}

static void measure_tensors(td_match *match, td_checksum_use checksums) {
    const td_leaf *target = match->target, *golden = match->golden;
    bool files_differ = match->files && match->files->status == TD_PAIR_SHAPES_DIFFER;
    if (files_differ || !have_same_shape(target->shape, golden->shape)) {
        conclude(match, TD_BY_SHAPE, INFINITY);
        return;
    }
    if (target->count == 0)
        conclude(match, TD_BY_SHAPE, 0);
    else if (has_elements(match))
        conclude(match, TD_BY_ELEMENTS, element_error(match));
    else
        measure_statistics(match);
    if (are_masked(match)) measure_behind_mask(match);

    if (checksums == TD_NO_CHECKSUMS || !have_like_checksums(target, golden)) return;
    if (checksums == TD_INTEGER_CHECKSUMS) {
        bool tells_more = match->evidence != TD_BY_ELEMENTS && !(match->error > 0);
        if (tells_more && td_leaf_is_discrete(target))
            conclude(match, TD_BY_CHECKSUM, !td_text_equal(target->checksum, golden->checksum));
        return;
    }
    match->checksums_differ = !td_text_equal(target->checksum, golden->checksum);
    match->is_swamped &= match->checksums_differ;
    if (!match->checksums_differ && match->evidence != TD_BY_ELEMENTS)
        conclude(match, TD_BY_CHECKSUM, 0);
}

static double value_error(const td_match *match) {
    const td_leaf *target = match->target, *golden = match->golden;
    if (are_masked(match) && target->count == golden->count) return 0;
    if (has(target, TD_MAX) && has(golden, TD_MAX) && target->count == golden->count)
        return error_in(match, TD_MAX);
    bool is_same =
        target->is_tensor == golden->is_tensor && td_text_equal(target->text, golden->text);
    return is_same ? 0 : INFINITY;
}

void td_measure(td_match *match, td_checksum_use checksums) {
    conclude(match, TD_NO_EVIDENCE, NAN);
    if (!td_is_matched(match)) return;
    if (match->target->is_tensor && match->golden->is_tensor)
        measure_tensors(match, checksums);
    else
        conclude(match, TD_BY_VALUE, value_error(match));
}
