#include "ext/statistics/order.h"

#include "ext/statistics/random.h"
#include "loaders/base/buffer.h"

#include <math.h>
#include <stdlib.h>

static void free_array(td_ranks *ranks) {
    free(ranks->values);
    free(ranks->settled);
    ranks->values = NULL;
    ranks->settled = NULL;
}

static bool use_tree(td_ranks *ranks) {
    if (ranks->phase == TD_RANKS_IN_TREE) return true;
    for (size_t i = 0; i < ranks->count; i++)
        if (!td_rank_tree_add(&ranks->tree, ranks->values[i])) return false;
    free_array(ranks);
    ranks->phase = TD_RANKS_IN_TREE;
    return true;
}

bool td_ranks_add(td_ranks *ranks, double value) {
    if (ranks->phase == TD_RANKS_COLLECTING) {
        if (!TD_RESERVE(ranks->values, ranks->values_capacity, ranks->count + 1)) return false;
        if (!TD_RESERVE(ranks->settled, ranks->settled_capacity, ranks->count + 1)) return false;
        ranks->values[ranks->count] = value;
        ranks->settled[ranks->count] = false;
    } else if (!use_tree(ranks) || !td_rank_tree_add(&ranks->tree, value)) {
        return false;
    }
    ranks->count++;
    return true;
}

bool td_ranks_remove(td_ranks *ranks, double value) {
    if (!use_tree(ranks)) return false;
    if (td_rank_tree_remove(&ranks->tree, value)) ranks->count--;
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
static void settle(td_ranks *ranks, size_t rank) {
    double *values = ranks->values;
    size_t start = rank;
    size_t end = rank + 1;
    while (start > 0 && !ranks->settled[start - 1])
        start--;
    while (end < ranks->count && !ranks->settled[end])
        end++;

    while (start <= rank && rank < end) {
        size_t chosen = start + td_random_below(&ranks->random, end - start);
        double pivot = values[chosen];
        values[chosen] = values[end - 1];
        size_t equal_start = partition(values, start, end - 1, pivot, false);
        values[end - 1] = values[equal_start];
        values[equal_start] = pivot;

        /* A pivot with nothing below it hints at many equal values: settle them all at once. */
        size_t equal_end = equal_start + 1;
        if (equal_start == start) equal_end = partition(values, equal_end, end, pivot, true);
        for (size_t i = equal_start; i < equal_end; i++)
            ranks->settled[i] = true;

        if (rank < equal_start)
            end = equal_start;
        else
            start = equal_end;
    }
}

double td_ranks_at(td_ranks *ranks, size_t rank) {
    if (ranks->phase == TD_RANKS_IN_TREE) return td_rank_tree_at(&ranks->tree, rank);
    ranks->phase = TD_RANKS_SELECTING;
    if (!ranks->settled[rank]) settle(ranks, rank);
    return ranks->values[rank];
}

size_t td_ranks_count_below(td_ranks *ranks, double bound) {
    if (ranks->phase == TD_RANKS_IN_TREE) return td_rank_tree_count_below(&ranks->tree, bound);
    size_t low = 0;
    size_t high = ranks->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (td_ranks_at(ranks, middle) < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

td_wide td_ranks_percentile(td_ranks *ranks, double percent) {
    if (ranks->count == 0) return td_widen(NAN);
    /* Dividing last keeps a position that is a whole number exact. */
    double position = percent * (double)(ranks->count - 1) / 100;
    size_t rank = (size_t)position;
    double fraction = position - (double)rank;
    double low = td_ranks_at(ranks, rank);
    if (fraction == 0) return td_widen(low);
    double high = td_ranks_at(ranks, rank + 1);
    if (isinf(low) || isinf(high)) return td_widen(low + high);
    td_wide gap = td_sub(td_widen(high), td_widen(low));
    return td_add(td_widen(low), td_mul(td_widen(fraction), gap));
}

void td_ranks_free(td_ranks *ranks) {
    free_array(ranks);
    td_rank_tree_free(&ranks->tree);
}
