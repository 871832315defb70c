#include "ext/report/tensors/bins.h"

#include <stdlib.h>

bool td_bins_add(td_bins *bins, int64_t number) {
    int64_t *kept = td_map_put(&bins->seen, TD_KEY(number), sizeof *kept);
    if (kept) *kept = number;
    return kept != NULL;
}

static int by_first(const void *a, const void *b) {
    return TD_COMPARE(((const td_range *)a)->first, ((const td_range *)b)->first);
}

static size_t count_at(const td_bins *bins, int64_t width) {
    size_t count = 1;
    for (size_t i = 1; i < bins->count; i++)
        count += bins->items[i].first / width != bins->items[i - 1].first / width;
    return count;
}

/* The widths are 1, 2, 4, 8, 10, 20, 40, 80, 100 and so on, which suit both ranks and steps. */
static int64_t least_width(const td_bins *bins, size_t most) {
    for (int64_t power = 1; power <= INT64_MAX / 10; power *= 10)
        for (int64_t factor = 1; factor < 10; factor *= 2)
            if (count_at(bins, power * factor) <= most) return power * factor;
    return INT64_MAX;
}

bool td_bins_settle(td_bins *bins, size_t most) {
    if (bins->seen.count == 0) return true;
    bins->items = calloc(bins->seen.count, sizeof *bins->items);
    if (!bins->items) return false;
    for (const int64_t *number = td_map_first(&bins->seen); number; number = td_map_next(number))
        bins->items[bins->count++] = (td_range){*number, *number};
    qsort(bins->items, bins->count, sizeof *bins->items, by_first);

    int64_t width = least_width(bins, most);
    td_range *last = bins->items;
    for (size_t i = 1; i < bins->count; i++) {
        if (bins->items[i].first / width == last->first / width)
            last->last = bins->items[i].last;
        else
            *++last = bins->items[i];
    }
    bins->count = (size_t)(last - bins->items) + 1;
    return true;
}

size_t td_bins_find(const td_bins *bins, int64_t number) {
    size_t low = 0, high = bins->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (bins->items[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void td_bins_free(td_bins *bins) {
    td_map_free(&bins->seen);
    free(bins->items);
}
