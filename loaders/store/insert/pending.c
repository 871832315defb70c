#include "loaders/store/insert/pending.h"

#include "loaders/base/number.h"

#include <stdlib.h>

enum { MOST_BYTES = 20 << 20, MOST_USES_BYTES = 4 << 20 };

int td_pending_add(td_pending *pending, const td_packed_row *row, int64_t source_id,
                   bool may_be_stored) {
    if (!TD_RESERVE(pending->rows, pending->capacity, pending->count + 1)) return SQLITE_NOMEM;
    td_key key = {row->rank, row->step, row->target->id, row->metric->id};
    pending->rows[pending->count] =
        (td_keyed_row){key, row, source_id, (uint32_t)pending->count, may_be_stored};
    pending->count++;
    return SQLITE_OK;
}

void td_pending_keep(td_pending *pending, td_batch *batch) {
    batch->next = pending->batches;
    pending->batches = batch;
    pending->bytes += td_batch_bytes(batch);
}

bool td_pending_is_full(const td_pending *pending) {
    return pending->bytes > MOST_BYTES;
}

/* Of the rows that share the key of `first`, the one that data2db would write keeps it. */
static void prefer_data2db_row(td_keyed_row *first, const td_keyed_row *end) {
    for (td_keyed_row *row = first + 1; row < end && td_key_compare(&row->key, &first->key) == 0;
         row++) {
        if (first->row->placing.list) return;
        if (!row->row->placing.list) continue;
        td_keyed_row displaced = *first;
        *first = *row;
        *row = displaced;
    }
}

/* Of the sorted rows, leaves the first with each unused key in `rows`, and moves the others to
 * `spare`. Those get their keys last, so that none takes the key that a later row came with. */
static int set_aside_collisions(td_pending *pending, size_t *placed) {
    size_t displaced = 0;
    td_key previous = {.rank = TD_NO_INT};
    *placed = 0;
    for (size_t i = 0; i < pending->count; i++) {
        td_keyed_row *row = &pending->rows[i];
        bool collides = td_key_compare(&row->key, &previous) == 0;
        if (!collides) prefer_data2db_row(row, pending->rows + pending->count);
        previous = row->key;
        if (!collides && row->may_be_stored) {
            int rc = td_key_is_stored(pending->targets->db, &row->key, &collides);
            if (rc != SQLITE_OK) return rc;
        }
        if (collides)
            pending->spare[displaced++] = *row;
        else if ((*placed)++ != i)
            pending->rows[*placed - 1] = *row;
    }
    return SQLITE_OK;
}

/* What is known of one key while displaced rows look for a place. */
typedef struct key_use {
    bool is_given;      /* to a displaced row */
    int64_t last_tried; /* how far rows with this key have searched, in micro-steps */
} key_use;

static int compare_to_row(const void *key, const void *row) {
    return td_key_compare(key, &((const td_keyed_row *)row)->key);
}

/* Gives `row` the next micro-step that is unused in its step. */
static int place(td_pending *pending, size_t placed, td_map *uses, td_keyed_row *row) {
    key_use *search = td_map_put(uses, TD_KEY(row->key), sizeof *search);
    if (!search) return SQLITE_NOMEM;
    td_target target = td_unpack_target(row->row->target);
    td_metric metric = td_unpack_metric(row->row->metric);
    int64_t first = target.micro_step;
    for (;;) {
        target.micro_step = first + ++search->last_tried;
        int rc = td_targets_id(pending->targets, &target, metric, &row->key.target);
        if (rc != SQLITE_OK) return rc;
        key_use *use = td_map_put(uses, TD_KEY(row->key), sizeof *use);
        if (!use) return SQLITE_NOMEM;

        bool is_used =
            use->is_given || bsearch(&row->key, pending->rows, placed, sizeof *row, compare_to_row);
        if (!is_used && row->may_be_stored)
            rc = td_key_is_stored(pending->targets->db, &row->key, &is_used);
        use->is_given = true;
        if (rc != SQLITE_OK || !is_used) return rc;
    }
}

static int compare_arrival(const void *a, const void *b) {
    return td_compare_ints(((const td_keyed_row *)a)->arrival, ((const td_keyed_row *)b)->arrival);
}

void td_pending_forget_keys(td_pending *pending) {
    td_map_free(&pending->uses);
}

static int place_displaced(td_pending *pending, size_t placed) {
    size_t count = pending->count - placed;
    bool is_shared = false;
    int rc = SQLITE_OK;
    qsort(pending->spare, count, sizeof *pending->spare, compare_arrival);
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++) {
        is_shared |= pending->spare[i].may_be_stored;
        rc = place(pending, placed, &pending->uses, &pending->spare[i]);
    }
    if (!is_shared || td_map_bytes(&pending->uses) > MOST_USES_BYTES)
        td_pending_forget_keys(pending);

    memcpy(pending->rows + placed, pending->spare, count * sizeof *pending->rows);
    td_keyed_rows_sort(pending->rows, pending->count, pending->spare);
    return rc;
}

static int note_inserted(td_pending *pending, const td_keyed_row *keyed) {
    const td_packed_row *row = keyed->row;
    td_rollup_row counted = {
        .rank = keyed->key.rank,
        .step = keyed->key.step,
        .target = keyed->key.target,
        .metric = keyed->key.metric,
        .item = td_symbol_id(row->item),
        .norm = row->number_set & TD_BIT(TD_NORM) ? row->numbers[0] : NAN,
        .has_nan = row->has_nan,
        .has_inf = row->has_inf,
    };
    int rc = td_rollup_add(pending->rollup, &counted);
    if (rc != SQLITE_OK || row->seq == TD_NO_INT) return rc;
    return td_spans_cover(pending->spans, TD_TARGETS_OF_ITEM, counted.item, counted.target);
}

static int insert_all(td_pending *pending) {
    if (!TD_RESERVE(pending->spare, pending->spare_capacity, pending->count)) return SQLITE_NOMEM;
    size_t placed;
    td_keyed_rows_sort(pending->rows, pending->count, pending->spare);
    int rc = set_aside_collisions(pending, &placed);
    if (rc == SQLITE_OK && placed < pending->count) rc = place_displaced(pending, placed);
    if (rc != SQLITE_OK) return rc;
    pending->flushes++;
    rc = td_keyed_rows_insert(pending->targets->db, pending->rows, pending->count);
    for (size_t i = 0; rc == SQLITE_OK && i < pending->count; i++)
        rc = note_inserted(pending, &pending->rows[i]);
    return rc;
}

int td_pending_flush(td_pending *pending) {
    int rc = pending->count > 0 ? insert_all(pending) : SQLITE_OK;
    td_pending_discard(pending);
    return rc;
}

void td_pending_discard(td_pending *pending) {
    td_batch_free(pending->batches);
    pending->batches = NULL;
    pending->count = pending->bytes = 0;
}

void td_pending_free(td_pending *pending) {
    td_pending_discard(pending);
    td_pending_forget_keys(pending);
    free(pending->rows);
    free(pending->spare);
}
