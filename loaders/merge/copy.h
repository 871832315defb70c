/* Copies rows of one table from a shard, with their ids translated. Columns that are newer than the
 * shard take their defaults. A thread reads each batch while the caller's inserts the one before.
 */
#ifndef TD_COPY_H
#define TD_COPY_H
#include "loaders/base/settings.h"
#include "loaders/merge/ids.h"

enum { TD_MOST_WATCHED = 10 };

typedef struct td_copy {
    td_table_id table;
    /* What follows FROM. Its %s stands for the table, which it calls r; it calls temp.taken t. */
    const char *from;
    td_strings left_out; /* columns that take their defaults */
    bool first_wins;     /* a row whose key is taken is dropped, instead of being an error */

    /* For trend_data: sees each row's key in both files before the insert, and may change ours. */
    int (*visit)(void *context, const td_key *theirs, td_key *ours);
    /* Sees the columns `watched` of each new row after its insert: TD_NO_INT for NULL, and a REAL
     * as td_real_bits. With `may_be_dropped`, it sees the rows that were dropped as well. */
    int (*see)(void *context, const int64_t *watched, bool may_be_dropped);
    const char *watched[TD_MOST_WATCHED];
    void *context;
    bool is_stepwise; /* each row is inserted before the next is visited */

    int64_t rows; /* how many were read */
    bool has_dropped;
} td_copy;

int td_copy_rows(td_ids *ids, td_copy *copy);

#endif
