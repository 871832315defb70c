/* Statistics that follow from a mergeable summary: variance, norm, regression, moving average. */
#include "ext/statistics/spread.h"
#include "ext/statistics/statistic.h"

#include <math.h>

static const td_fold_rules *rules_of(const td_frame *frame) {
    return frame->statistic->store->settings;
}

static bool add_row(td_frame *frame, const td_wide *row) {
    return td_fold_push(td_frame_state(frame), rules_of(frame), row);
}

static bool remove_row(td_frame *frame, const td_wide *row) {
    (void)row;
    return td_fold_pop(td_frame_state(frame), rules_of(frame));
}

static void release(td_frame *frame) {
    td_fold_free(td_frame_state(frame));
}

/* The members of a store that folds its rows by `rules`. */
#define FOLDING(rules)                                                                             \
    .state_size = sizeof(td_fold), .settings = &(rules), .add = add_row, .remove = remove_row,     \
    .release = release

/* False where a moment is NULL: the frame has no values, or it has an infinity. */
static bool summarize_frame(td_frame *frame, void *summary) {
    return frame->infinities == 0 &&
           td_fold_summary(td_frame_state(frame), rules_of(frame), summary);
}

/* Variance and standard deviation */

static const td_frame_store spread_store = {FOLDING(td_spread_rules)};

static td_wide sample_variance(td_frame *frame) {
    td_spread spread;
    return summarize_frame(frame, &spread) ? td_spread_sample_variance(&spread) : td_widen(NAN);
}

static td_wide population_variance(td_frame *frame) {
    td_spread spread;
    if (!summarize_frame(frame, &spread)) return td_widen(NAN);
    return td_div(spread.squares, td_widen(spread.count));
}

static void answer_var(sqlite3_context *context, td_frame *frame) {
    sqlite3_result_double(context, td_narrow(sample_variance(frame)));
}

static void answer_var_pop(sqlite3_context *context, td_frame *frame) {
    sqlite3_result_double(context, td_narrow(population_variance(frame)));
}

static void answer_stddev(sqlite3_context *context, td_frame *frame) {
    sqlite3_result_double(context, td_narrow(td_sqrt(sample_variance(frame))));
}

static void answer_stddev_pop(sqlite3_context *context, td_frame *frame) {
    sqlite3_result_double(context, td_narrow(td_sqrt(population_variance(frame))));
}

/* Regression */

static const td_frame_store joint_store = {FOLDING(td_joint_spread_rules)};

static bool varies(const td_spread *spread) {
    return td_less(td_widen(0), spread->squares);
}

static void answer_slope(sqlite3_context *context, td_frame *frame) {
    td_joint_spread joint;
    if (summarize_frame(frame, &joint) && varies(&joint.x))
        sqlite3_result_double(context, td_narrow(td_div(joint.products, joint.x.squares)));
}

static void answer_corr(sqlite3_context *context, td_frame *frame) {
    td_joint_spread joint;
    if (!summarize_frame(frame, &joint) || !varies(&joint.x) || !varies(&joint.y)) return;
    td_wide scale = td_sqrt(td_mul(joint.x.squares, joint.y.squares));
    double correlation = td_narrow(td_div(joint.products, scale));
    sqlite3_result_double(context, fmax(-1, fmin(correlation, 1)));
}

/* Euclidean norm: the summary is the sum of squares */

static void summarize_square(void *summary, const td_wide *row) {
    *(td_wide *)summary = td_mul(row[0], row[0]);
}

static void merge_squares(void *summary, const void *following) {
    td_wide *squares = summary;
    *squares = td_add(*squares, *(const td_wide *)following);
}

static const td_fold_rules square_rules = {1, sizeof(td_wide), summarize_square, merge_squares};
static const td_frame_store square_store = {FOLDING(square_rules)};

static void answer_l2(sqlite3_context *context, td_frame *frame) {
    td_wide squares;
    if (summarize_frame(frame, &squares))
        sqlite3_result_double(context, td_narrow(td_sqrt(squares)));
}

/* Exponential moving average */

/* A run of rows turns the average `s` that precedes it into `decay * s + gain`. */
typedef struct smoothing {
    td_wide first, decay, gain;
} smoothing;

/* No REAL survives this decay. Going on into subnormal numbers would only be slow. */
static bool is_negligible(td_wide decay) {
    td_wide least = td_widen(DBL_MIN);
    return td_less(decay, td_mul(least, td_mul(least, least)));
}

static void summarize_smoothing(void *summary, const td_wide *row) {
    td_wide value = row[0];
    td_wide weight = row[1];
    *(smoothing *)summary = (smoothing){
        .first = value, .decay = td_sub(td_widen(1), weight), .gain = td_mul(weight, value)};
}

static void merge_smoothing(void *summary, const void *following) {
    smoothing *run = summary;
    const smoothing *next = following;
    run->gain = td_add(td_mul(run->gain, next->decay), next->gain);
    run->decay = td_mul(run->decay, next->decay);
    if (is_negligible(run->decay)) run->decay = td_widen(0);
}

static const td_fold_rules smoothing_rules = {2, sizeof(smoothing), summarize_smoothing,
                                              merge_smoothing};
static const td_frame_store smoothing_store = {FOLDING(smoothing_rules)};

static bool accepts_alpha(double value) {
    return value > 0 && value <= 1;
}

static const td_parameter alpha = {"alpha", "a number above 0 and at most 1", accepts_alpha};

static void answer_ema(sqlite3_context *context, td_frame *frame) {
    smoothing run;
    /* Smoothing the first value with itself leaves it as it is, which makes it the seed. */
    if (summarize_frame(frame, &run))
        sqlite3_result_double(context, td_narrow(td_add(td_mul(run.decay, run.first), run.gain)));
}

const td_aggregate td_moment_statistics[] = {
    {"trend_var", 1, NULL, &spread_store, answer_var},
    {"trend_var_pop", 1, NULL, &spread_store, answer_var_pop},
    {"trend_stddev", 1, NULL, &spread_store, answer_stddev},
    {"trend_stddev_pop", 1, NULL, &spread_store, answer_stddev_pop},
    {"trend_slope", 2, NULL, &joint_store, answer_slope},
    {"trend_corr", 2, NULL, &joint_store, answer_corr},
    {"trend_l2", 1, NULL, &square_store, answer_l2},
    {"trend_ema", 1, &alpha, &smoothing_store, answer_ema},
    {0},
};
