/* Order statistics: median, percentile and median absolute deviation. */
#include "ext/statistics/order.h"
#include "ext/statistics/statistic.h"

#include <math.h>

typedef struct ordered {
    td_order order;
    size_t nearest_start; /* where the last search for the values nearest the median ended */
} ordered;

static td_order *order_of(td_frame *frame) {
    ordered *state = td_frame_state(frame);
    return &state->order;
}

static bool add_row(td_frame *frame, const td_wide *row) {
    return td_order_add(order_of(frame), td_narrow(row[0]));
}

static bool remove_row(td_frame *frame, const td_wide *row) {
    return td_order_remove(order_of(frame), td_narrow(row[0]));
}

static void release(td_frame *frame) {
    td_order_free(order_of(frame));
}

static void answer_median(sqlite3_context *context, td_frame *frame) {
    sqlite3_result_double(context, td_order_median(order_of(frame)));
}

static void answer_percentile(sqlite3_context *context, td_frame *frame) {
    sqlite3_result_double(context,
                          td_narrow(td_order_percentile(order_of(frame), frame->parameter)));
}

/* The `wanted` values nearest to `center` have consecutive positions; returns the first of these.
 * The search gallops from `guess` and then bisects, so a frame that slid by a row needs few probes.
 */
static size_t find_nearest(td_order *order, td_wide center, size_t wanted, size_t guess) {
    size_t low = 0;
    size_t high = order->count - wanted;
    size_t probe = guess;
    for (size_t stride = 1; low < high; stride *= 2) {
        if (probe < low || probe >= high) probe = low + (high - low) / 2;
        td_wide first_inside = td_sub(center, td_widen(td_order_at(order, probe)));
        td_wide first_beyond = td_sub(td_widen(td_order_at(order, probe + wanted)), center);
        if (!td_less(first_beyond, first_inside)) {
            high = probe;
            probe -= stride; /* wrapping around lands out of range too */
        } else {
            low = probe + 1;
            probe += stride;
        }
    }
    return low;
}

static td_wide distance(td_order *order, size_t nth, td_wide center) {
    td_wide value = td_widen(td_order_at(order, nth));
    return td_less(value, center) ? td_sub(center, value) : td_sub(value, center);
}

/* The deviation is that of the farthest in the nearer half of the values. With an even count, it
 * is halfway from there to the nearest in the other half. */
static void answer_mad(sqlite3_context *context, td_frame *frame) {
    ordered *state = td_frame_state(frame);
    td_order *order = &state->order;
    td_wide median = td_order_percentile(order, 50);
    if (!isfinite(td_narrow(median))) return;

    size_t half = (order->count + 1) / 2;
    size_t start = find_nearest(order, median, half, state->nearest_start);
    size_t end = start + half;
    state->nearest_start = start;

    td_wide deviation =
        td_greatest(distance(order, start, median), distance(order, end - 1, median));
    if (order->count % 2 == 0) {
        td_wide before = start > 0 ? distance(order, start - 1, median) : td_widen(INFINITY);
        td_wide after = end < order->count ? distance(order, end, median) : td_widen(INFINITY);
        deviation = td_div(td_add(deviation, td_least(before, after)), td_widen(2));
    }
    sqlite3_result_double(context, td_narrow(deviation));
}

static bool accepts_percent(double value) {
    return value >= 0 && value <= 100;
}

static const td_parameter percent = {"the percentile", "a number from 0 to 100", accepts_percent};

static const td_frame_store store = {
    .state_size = sizeof(ordered),
    .takes_infinities = true,
    .add = add_row,
    .remove = remove_row,
    .release = release,
};

const td_aggregate td_percentile_statistics[] = {
    {"trend_median", 1, NULL, &store, answer_median},
    {"trend_percentile", 1, &percent, &store, answer_percentile},
    {"trend_mad", 1, NULL, &store, answer_mad},
    {0},
};
