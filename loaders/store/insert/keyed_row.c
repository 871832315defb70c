#include "loaders/store/insert/keyed_row.h"

void td_keyed_rows_sort(td_keyed_row *rows, size_t count, td_keyed_row *spare) {
    if (count < 2) return;
    td_keyed_row *right = rows + count / 2;
    td_keyed_row *right_end = rows + count;
    td_keyed_rows_sort(rows, count / 2, spare);
    td_keyed_rows_sort(right, count - count / 2, spare);
    if (td_key_compare(&right[-1].key, &right->key) <= 0) return;

    td_keyed_row *left = memcpy(spare, rows, count / 2 * sizeof *rows);
    td_keyed_row *left_end = left + count / 2;
    while (left < left_end) {
        bool right_first = right < right_end && td_key_compare(&right->key, &left->key) < 0;
        *rows++ = right_first ? *right++ : *left++;
    }
}

/* Rows, and the optional columns that any of them needs. */
typedef struct run {
    const td_keyed_row *rows;
    size_t count;
    td_statistic_set statistics;
    bool has_flags, has_seq, has_form, has_notes;
} run;

static run find_needed_columns(const td_keyed_row *rows, size_t count) {
    run needs = {.rows = rows, .count = count};
    for (size_t i = 0; i < count; i++) {
        const td_packed_row *row = rows[i].row;
        needs.statistics |= row->number_set;
        needs.has_flags |= row->nan_set || row->has_nan || row->has_inf;
        needs.has_seq |= row->seq != TD_NO_INT;
        needs.has_form |= row->form != NULL;
        needs.has_notes |= row->notes != NULL;
    }
    return needs;
}

/* In the order of bind_row. */
static void add_optional_columns(td_bulk *bulk, const run *needs) {
    for (td_statistic_set left = needs->statistics; left; left &= left - 1)
        td_bulk_column(bulk, td_statistic_name((td_statistic)__builtin_ctz(left)));
    if (needs->has_seq) td_bulk_column(bulk, "seq");
    if (needs->has_form) td_bulk_column(bulk, "form_id");
    if (needs->has_flags) {
        td_bulk_column(bulk, "nan_mask");
        td_bulk_column(bulk, "has_nan");
        td_bulk_column(bulk, "has_inf");
    }
    if (needs->has_notes) {
        td_bulk_column(bulk, "checksum");
        td_bulk_column(bulk, "extra");
    }
}

/* Sorted rows point all over memory that another core wrote. Were this not inlined, gcc would drop
 * the call as one without effect. */
__attribute__((always_inline)) static inline void prefetch_after(const run *needs, size_t index) {
    enum { AHEAD = 32 };
    if (index + AHEAD + AHEAD >= needs->count) return;
    const td_packed_row *far = needs->rows[index + AHEAD + AHEAD].row;
    const td_packed_row *near = needs->rows[index + AHEAD].row;
    __builtin_prefetch(&far->seq);
    __builtin_prefetch(&far->number_set);
    __builtin_prefetch(near->numbers);
    __builtin_prefetch(near->item);
}

static void bind_row(td_binder *binder, const void *rows, size_t index) {
    const run *needs = rows;
    const td_keyed_row *keyed = &needs->rows[index];
    const td_packed_row *row = keyed->row;
    prefetch_after(needs, index);
    td_bind_key(binder, &keyed->key);
    td_bind_int(binder, keyed->source_id);
    td_bind_int(binder, td_symbol_id(row->item));

    const double *number = row->numbers;
    for (td_statistic_set left = needs->statistics; left; left &= left - 1) {
        if (row->number_set & TD_BIT(__builtin_ctz(left)))
            td_bind_double(binder, *number++);
        else
            td_bind_null(binder);
    }
    if (needs->has_seq) td_bind_int(binder, row->seq);
    if (needs->has_form) td_bind_int(binder, td_symbol_id(row->form));
    if (needs->has_flags) {
        td_bind_int(binder, row->nan_set);
        td_bind_int(binder, row->has_nan);
        td_bind_int(binder, row->has_inf);
    }
    if (needs->has_notes) {
        td_bind_text(binder, row->notes ? row->notes->checksum : TD_NO_TEXT);
        td_bind_text(binder, row->notes ? row->notes->extra : TD_NO_TEXT);
    }
}

int td_keyed_rows_insert(td_db *db, const td_keyed_row *rows, size_t count) {
    run needs = find_needed_columns(rows, count);
    td_bulk bulk = {
        "trend_data", {TD_KEY_COLUMNS, "source_id", "item_id"}, bind_row, .rows = &needs};
    add_optional_columns(&bulk, &needs);
    return td_bulk_insert(db, &bulk, count);
}

int td_key_is_stored(td_db *db, const td_key *key, bool *is_stored) {
    int64_t found;
    int rc = td_db_select_int(
        db, "SELECT 1 FROM main.trend_data WHERE (rank, step, target_id, metric_id) = (?, ?, ?, ?)",
        TD_TUPLE(td_int(key->rank), td_int(key->step), td_int(key->target), td_int(key->metric)),
        &found);
    *is_stored = found == 1;
    return rc;
}
