/* A row whose symbols have been looked up, with its key in trend_data. */
#ifndef TD_KEYED_ROW_H
#define TD_KEYED_ROW_H
#include "loaders/records/batch.h"
#include "loaders/store/insert/bulk.h"

typedef struct td_key {
    int64_t rank, step, target, metric;
} td_key;

#define TD_KEY_COLUMNS "rank", "step", "target_id", "metric_id"

static inline void td_bind_key(td_binder *binder, const td_key *key) {
    td_bind_int(binder, key->rank);
    td_bind_int(binder, key->step);
    td_bind_int(binder, key->target);
    td_bind_int(binder, key->metric);
}

typedef struct td_keyed_row {
    td_key key;
    const td_packed_row *row;
    int64_t source_id;
    uint32_t arrival;   /* of two rows with one key, the earlier keeps it */
    bool may_be_stored; /* trend_data may have rows of its rank, step and metric already */
} td_keyed_row;

static inline int td_key_compare(const td_key *a, const td_key *b) {
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    if (a->step != b->step) return a->step < b->step ? -1 : 1;
    if (a->target != b->target) return a->target < b->target ? -1 : 1;
    return (a->metric > b->metric) - (a->metric < b->metric);
}

/* Stable, and quick where rows are in order already. `spare` has room for `count` rows. */
void td_keyed_rows_sort(td_keyed_row *rows, size_t count, td_keyed_row *spare);
/* Their keys must be unused. */
int td_keyed_rows_insert(td_db *db, const td_keyed_row *rows, size_t count);
/* Whether trend_data has a row with `key`. */
int td_key_is_stored(td_db *db, const td_key *key, bool *is_stored);

#endif
