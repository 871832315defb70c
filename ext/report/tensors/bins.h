/* The ranks or the steps of a map, of which neighbours share a row or a column if they are many. */
#ifndef TD_REPORT_BINS_H
#define TD_REPORT_BINS_H
#include "loaders/base/map.h"
#include "loaders/base/ranges.h"

/* Starts out zeroed. */
typedef struct td_bins {
    td_map seen;
    td_range *items; /* ascending: the first and the last number that each bin has */
    size_t count;
} td_bins;

bool td_bins_add(td_bins *bins, int64_t number); /* false if memory is out */
/* Makes at most `most` bins, which is 2 or more, of the least round width that fits. */
bool td_bins_settle(td_bins *bins, size_t most);
/* The index of the bin of a number that was added. */
size_t td_bins_find(const td_bins *bins, int64_t number);
void td_bins_free(td_bins *bins);

#endif
