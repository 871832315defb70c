/* Sorts more records than fit in memory: sorted runs go to a spool and are merged on reading. */
#ifndef TD_SORTER_H
#define TD_SORTER_H
#include "loaders/base/spool.h"

typedef struct td_sorter {
    size_t record_size, budget; /* the size is a multiple of 8 */
    int (*compare)(const void *, const void *);
    td_spool spool;
    td_buffer unsorted;
    struct td_sorter_run *runs; /* while reading, a heap by their next records */
    size_t run_count, run_capacity;
    bool is_reading;
} td_sorter;

td_sorter td_sorter_make(size_t record_size, int (*compare)(const void *, const void *),
                         size_t budget, td_error *err);
int td_sorter_add(td_sorter *sorter, const void *record);
/* Copies out the next record: SQLITE_ROW or SQLITE_DONE. Nothing may be added afterwards. */
int td_sorter_next(td_sorter *sorter, void *record);
void td_sorter_free(td_sorter *sorter); /* leaves it empty and usable */

#endif
