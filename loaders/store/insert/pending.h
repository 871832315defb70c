/* Rows that wait to be inserted. They are gathered, across files where those cover the same steps,
 * so that they reach trend_data in key order and with keys that do not collide. */
#ifndef TD_PENDING_H
#define TD_PENDING_H
#include "loaders/store/insert/keyed_row.h"
#include "loaders/store/insert/spans.h"
#include "loaders/store/insert/targets.h"
#include "loaders/store/rollup/rollup.h"

/* It starts out zeroed but for `targets`, `rollup` and `spans`. */
typedef struct td_pending {
    td_targets *targets;
    td_rollup *rollup;
    td_spans *spans;
    td_keyed_row *rows, *spare;
    size_t count, capacity, spare_capacity;
    td_batch *batches; /* which the rows point into */
    size_t bytes;
    int64_t flushes;
    td_map uses; /* how far the searches for free keys have come; see td_pending_forget_keys */
} td_pending;

/* The row's batch must stay alive, and be handed over after its last row. */
int td_pending_add(td_pending *pending, const td_packed_row *row, int64_t source_id,
                   bool may_be_stored);
void td_pending_keep(td_pending *pending, td_batch *batch);
bool td_pending_is_full(const td_pending *pending);
int td_pending_flush(td_pending *pending);
/* Many files may bring one key to a step, so the search for the next free micro-step goes on from
 * file to file. This starts it afresh, so that it finds the keys of rows that have been removed. */
void td_pending_forget_keys(td_pending *pending);
void td_pending_discard(td_pending *pending);
void td_pending_free(td_pending *pending);

#endif
