#include "ext/statistics/order.h"

#include "ext/statistics/random.h"
#include "loaders/base/buffer.h"

#include <math.h>
#include <stdlib.h>

static void free_array(td_order *order) {
    free(order->values);
    free(order->settled);
    order->values = NULL;
    order->settled = NULL;
}

static bool use_tree(td_order *order) {
    if (order->phase == TD_ORDER_IN_TREE) return true;
    for (size_t i = 0; i < order->count; i++)
        if (!td_order_tree_add(&order->tree, order->values[i])) return false;
    free_array(order);
    order->phase = TD_ORDER_IN_TREE;
    return true;
}

bool td_order_add(td_order *order, double value) {
    if (order->phase == TD_ORDER_COLLECTING) {
        if (!TD_RESERVE(order->values, order->values_capacity, order->count + 1)) return false;
        if (!TD_RESERVE(order->settled, order->settled_capacity, order->count + 1)) return false;
        order->values[order->count] = value;
        order->settled[order->count] = false;
    } else if (!use_tree(order) || !td_order_tree_add(&order->tree, value)) {
        return false;
    }
    order->count++;
    return true;
}

bool td_order_remove(td_order *order, double value) {
    if (!use_tree(order)) return false;
    if (td_order_tree_remove(&order->tree, value)) order->count--;
    return true;
}

/* Moves the values of [start, end) that are below `pivot`, or also those equal to it, to the
 * front, and returns where they end. It swaps every value so as not to branch on any. */
static inline size_t partition(double *values, size_t start, size_t end, double pivot,
                               bool or_equal) {
    size_t boundary = start;
    for (size_t i = start; i < end; i++) {
        double value = values[i];
        values[i] = values[boundary];
        values[boundary] = value;
        boundary += or_equal ? value <= pivot : value < pivot;
    }
    return boundary;
}

/* Quickselect between the nearest settled values. Its pivots stay settled for later questions. */
static void settle(td_order *order, size_t nth) {
    double *values = order->values;
    size_t start = nth;
    size_t end = nth + 1;
    while (start > 0 && !order->settled[start - 1])
        start--;
    while (end < order->count && !order->settled[end])
        end++;

    while (start <= nth && nth < end) {
        size_t chosen = start + td_random_below(&order->random, end - start);
        double pivot = values[chosen];
        values[chosen] = values[end - 1];
        size_t equal_start = partition(values, start, end - 1, pivot, false);
        values[end - 1] = values[equal_start];
        values[equal_start] = pivot;

        /* A pivot with nothing below it hints at many equal values: settle them all at once. */
        size_t equal_end = equal_start + 1;
        if (equal_start == start) equal_end = partition(values, equal_end, end, pivot, true);
        for (size_t i = equal_start; i < equal_end; i++)
            order->settled[i] = true;

        if (nth < equal_start)
            end = equal_start;
        else
            start = equal_end;
    }
}

double td_order_at(td_order *order, size_t nth) {
    if (order->phase == TD_ORDER_IN_TREE) return td_order_tree_at(&order->tree, nth);
    order->phase = TD_ORDER_SELECTING;
    if (!order->settled[nth]) settle(order, nth);
    return order->values[nth];
}

size_t td_order_count_below(td_order *order, double bound) {
    if (order->phase == TD_ORDER_IN_TREE) return td_order_tree_count_below(&order->tree, bound);
    size_t low = 0;
    size_t high = order->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (td_order_at(order, middle) < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

td_wide td_order_percentile(td_order *order, double percent) {
    if (order->count == 0) return td_widen(NAN);
    /* Dividing last keeps a position that is a whole number exact. */
    double position = percent * (double)(order->count - 1) / 100;
    size_t nth = (size_t)position;
    double fraction = position - (double)nth;
    double low = td_order_at(order, nth);
    if (fraction == 0) return td_widen(low);
    double high = td_order_at(order, nth + 1);
    if (isinf(low) || isinf(high)) return td_widen(low + high);
    td_wide gap = td_sub(td_widen(high), td_widen(low));
    return td_add(td_widen(low), td_mul(td_widen(fraction), gap));
}

double td_order_median(td_order *order) {
    return td_narrow(td_order_percentile(order, 50));
}

void td_order_clear(td_order *order) {
    if (order->phase == TD_ORDER_IN_TREE) {
        td_order_free(order);
        *order = (td_order){0};
    }
    order->count = 0;
    order->phase = TD_ORDER_COLLECTING;
}

void td_order_free(td_order *order) {
    free_array(order);
    td_order_tree_free(&order->tree);
}
