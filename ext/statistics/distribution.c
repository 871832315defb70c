/* Descriptions of the finite values as JSON: trend_stats and trend_histogram. */
#include "ext/glue/json_real.h"
#include "ext/statistics/order.h"
#include "ext/statistics/spread.h"
#include "ext/statistics/statistic.h"

#include <math.h>

enum { MOST_BINS = 10000 };

typedef struct distribution {
    td_order order;
    td_fold spread; /* stays empty for a histogram */
} distribution;

static bool add_value(td_frame *frame, const td_wide *row) {
    distribution *state = td_frame_state(frame);
    return td_order_add(&state->order, td_narrow(row[0]));
}

static bool remove_value(td_frame *frame, const td_wide *row) {
    distribution *state = td_frame_state(frame);
    return td_order_remove(&state->order, td_narrow(row[0]));
}

static bool add_value_and_spread(td_frame *frame, const td_wide *row) {
    distribution *state = td_frame_state(frame);
    return add_value(frame, row) && td_fold_push(&state->spread, &td_spread_rules, row);
}

static bool remove_value_and_spread(td_frame *frame, const td_wide *row) {
    distribution *state = td_frame_state(frame);
    return remove_value(frame, row) && td_fold_pop(&state->spread, &td_spread_rules);
}

static void release(td_frame *frame) {
    distribution *state = td_frame_state(frame);
    td_order_free(&state->order);
    td_fold_free(&state->spread);
}

/* `lead` is all the JSON that comes before the number. */
static void write_count(td_buffer *out, const char *lead, size_t count) {
    td_buffer_add_string(out, lead);
    td_buffer_add_int(out, (int64_t)count);
}

static void write_real(td_buffer *out, const char *lead, double value) {
    td_buffer_add_string(out, lead);
    td_json_write_real(out, value);
}

static void write_percentile(td_buffer *out, const char *lead, td_order *order, double percent) {
    write_real(out, lead, td_narrow(td_order_percentile(order, percent)));
}

static void answer_stats(sqlite3_context *context, td_frame *frame) {
    distribution *state = td_frame_state(frame);
    td_order *order = &state->order;
    td_spread spread;
    bool has_values = td_fold_summary(&state->spread, &td_spread_rules, &spread);

    td_buffer out = {0};
    write_count(&out, "{\"n\":", order->count);
    write_count(&out, ",\"nulls\":", frame->nulls);
    write_count(&out, ",\"infs\":", frame->infinities);
    write_percentile(&out, ",\"min\":", order, 0);
    write_percentile(&out, ",\"max\":", order, 100);
    write_real(&out, ",\"mean\":", has_values ? td_spread_mean(&spread) : NAN);
    write_real(&out, ",\"stddev\":",
               has_values ? td_narrow(td_sqrt(td_spread_sample_variance(&spread))) : NAN);
    write_percentile(&out, ",\"p50\":", order, 50);
    write_percentile(&out, ",\"p95\":", order, 95);
    write_percentile(&out, ",\"p99\":", order, 99);
    td_buffer_add_char(&out, '}');
    td_result_buffer(context, &out);
}

/* Values are counted against the bounds as they are written, so the two always agree. */
static void write_bins(td_buffer *out, td_order *order, int bins) {
    double min = td_order_at(order, 0);
    double max = td_order_at(order, order->count - 1);
    if (min == max) bins = 1;
    td_wide range = td_sub(td_widen(max), td_widen(min));

    double low = min;
    size_t counted = 0;
    for (int bin = 1; bin <= bins; bin++) {
        bool is_last = bin == bins;
        td_wide offset = td_div(td_mul(range, td_widen(bin)), td_widen(bins));
        double high = is_last ? max : td_narrow(td_add(td_widen(min), offset));
        size_t reached = is_last ? order->count : td_order_count_below(order, high);
        write_real(out, "{\"low\":", low);
        write_real(out, ",\"high\":", high);
        write_count(out, ",\"count\":", reached - counted);
        td_buffer_add_string(out, is_last ? "}" : "},");
        low = high;
        counted = reached;
    }
}

static void answer_histogram(sqlite3_context *context, td_frame *frame) {
    distribution *state = td_frame_state(frame);
    td_buffer out = {0};
    td_buffer_add_char(&out, '[');
    if (state->order.count > 0) write_bins(&out, &state->order, (int)frame->parameter);
    td_buffer_add_char(&out, ']');
    td_result_buffer(context, &out);
}

static bool accepts_bins(double value) {
    return value >= 1 && value <= MOST_BINS && value == floor(value);
}

static const td_parameter bin_count = {"bins", "a whole number from 1 to 10000", accepts_bins};

static const td_frame_store stats_store = {
    .state_size = sizeof(distribution),
    .add = add_value_and_spread,
    .remove = remove_value_and_spread,
    .release = release,
};

static const td_frame_store histogram_store = {
    .state_size = sizeof(distribution),
    .add = add_value,
    .remove = remove_value,
    .release = release,
};

const td_aggregate td_distribution_statistics[] = {
    {"trend_stats", 1, NULL, &stats_store, answer_stats},
    {"trend_histogram", 1, &bin_count, &histogram_store, answer_histogram},
    {0},
};
