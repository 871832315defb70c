#include "loaders/records/batch.h"

#include <stdlib.h>

td_batch *td_batch_new_with(td_vocabulary *vocabulary) {
    td_batch *batch = calloc(1, sizeof *batch);
    if (!batch) return NULL;
    batch->vocabulary = vocabulary;
    td_vocabulary_begin_batch(vocabulary);
    return batch;
}

td_batch *td_batch_new(void) {
    td_vocabulary *own = td_vocabulary_new();
    td_batch *batch = own ? td_batch_new_with(own) : NULL;
    td_vocabulary_release(own);
    return batch;
}

static td_symbol *intern(td_batch *batch, td_symbol_kind kind, td_tuple tuple) {
    return td_vocabulary_intern(batch->vocabulary, kind, tuple);
}

/* Ends the interning for one record. */
static int settle_symbols(td_batch *batch) {
    batch->symbol_bytes = batch->vocabulary->batch_bytes;
    return td_vocabulary_status(batch->vocabulary);
}

static td_symbol *intern_metric(td_batch *batch, td_metric metric) {
    return intern(batch, TD_METRIC_SYMBOL, TD_TUPLE(td_txt(metric.name), td_int(metric.kind)));
}

td_metric td_unpack_metric(const td_symbol *metric) {
    td_field fields[2];
    td_tuple_unpack(td_symbol_tuple(metric), fields, TD_COUNT(fields));
    return (td_metric){fields[0].text, (td_kind)fields[1].integer};
}

#define TARGET_TUPLE(target, metric)                                                               \
    TD_TUPLE(td_txt((target)->name), td_int((target)->vpp_stage), td_int((target)->micro_step),    \
             td_int((int64_t)(target)->untagged), td_txt(metric))

void td_pack_target(td_buffer *packed, const td_target *target, td_text metric) {
    td_tuple_pack(packed, TARGET_TUPLE(target, metric));
}

td_target td_unpack_target(const td_symbol *target) {
    td_field fields[4];
    td_tuple_unpack(td_symbol_tuple(target), fields, TD_COUNT(fields));
    return (td_target){fields[0].text, fields[1].integer, fields[2].integer,
                       (size_t)fields[3].integer};
}

static td_symbol *intern_item(td_batch *batch, const td_item *item) {
    return intern(batch, TD_ITEM_SYMBOL,
                  TD_TUPLE(td_txt(item->name), td_txt(item->role), td_txt(item->layer),
                           td_txt(item->data_name), td_int(item->position)));
}

static td_item unpack_item(const td_symbol *item) {
    td_field fields[5];
    td_tuple_unpack(td_symbol_tuple(item), fields, TD_COUNT(fields));
    return (td_item){fields[0].text, fields[1].text, fields[2].text, fields[3].text,
                     fields[4].integer};
}

static td_symbol *intern_form(td_batch *batch, const td_form *form) {
    return intern(batch, TD_FORM_SYMBOL,
                  TD_TUPLE(td_txt(form->dtype), td_txt(form->shape), td_txt(form->type),
                           td_txt(form->sharding), td_int(form->requires_grad)));
}

static td_form unpack_form(const td_symbol *form) {
    td_field fields[5];
    td_tuple_unpack(td_symbol_tuple(form), fields, TD_COUNT(fields));
    return (td_form){fields[0].text, fields[1].text, fields[2].text, fields[3].text,
                     fields[4].integer};
}

static const double *keep_numbers(td_arena *arena, const td_values *values) {
    size_t count = (size_t)__builtin_popcount(values->numbers);
    double *numbers = td_arena_alloc(arena, count * sizeof *numbers);
    double *next = numbers;
    for (td_statistic_set left = values->numbers; numbers && left; left &= left - 1)
        *next++ = values->of[__builtin_ctz(left)];
    return numbers;
}

static const td_row_notes *keep_notes(td_arena *arena, const td_row *row) {
    td_row_notes *notes = td_arena_alloc(arena, sizeof *notes);
    if (!notes) return NULL;
    *notes = (td_row_notes){row->checksum, row->extra};
    bool kept = td_arena_keep(arena, &notes->checksum) && td_arena_keep(arena, &notes->extra);
    return kept ? notes : NULL;
}

int td_batch_add_row(td_batch *batch, const td_row *row) {
    if (!TD_RESERVE(batch->rows, batch->row_capacity, batch->row_count + 1)) return SQLITE_NOMEM;
    td_packed_row *packed = &batch->rows[batch->row_count];
    *packed = (td_packed_row){
        .rank = row->rank,
        .step = row->step,
        .seq = row->seq,
        .numbers = keep_numbers(&batch->arena, &row->values),
        .number_set = row->values.numbers,
        .nan_set = row->values.nans,
        .placing = row->placing,
        .has_nan = row->has_nan,
        .has_inf = row->has_inf,
    };
    packed->metric = intern_metric(batch, row->metric);
    packed->item = intern_item(batch, &row->item);
    packed->form = intern_form(batch, &row->form);
    packed->target = intern(batch, TD_TARGET_SYMBOL, TARGET_TUPLE(&row->target, row->metric.name));

    bool has_notes = row->checksum.data || row->extra.data;
    if (has_notes) packed->notes = keep_notes(&batch->arena, row);
    if (settle_symbols(batch) != SQLITE_OK || !packed->numbers || (has_notes && !packed->notes))
        return SQLITE_NOMEM;
    batch->row_count++;
    return SQLITE_OK;
}

td_row td_unpack_row(const td_packed_row *packed) {
    td_row row = td_row_make(packed->rank, packed->step, td_unpack_metric(packed->metric));
    row.seq = packed->seq;
    row.target = td_unpack_target(packed->target);
    row.placing = packed->placing;
    row.has_nan = packed->has_nan;
    row.has_inf = packed->has_inf;
    if (packed->item) row.item = unpack_item(packed->item);
    if (packed->form) row.form = unpack_form(packed->form);
    if (packed->notes) {
        row.checksum = packed->notes->checksum;
        row.extra = packed->notes->extra;
    }

    const double *number = packed->numbers;
    row.values.nans = packed->nan_set;
    for (td_statistic_set left = packed->number_set; left; left &= left - 1)
        td_values_set(&row.values, (td_statistic)__builtin_ctz(left), *number++);
    return row;
}

static td_symbol *intern_text(td_batch *batch, td_symbol_kind kind, td_text text) {
    return intern(batch, kind, TD_TUPLE(td_txt(text)));
}

int td_batch_add_entry(td_batch *batch, const td_entry *entry) {
    if (!TD_RESERVE(batch->entries, batch->entry_capacity, batch->entry_count + 1))
        return SQLITE_NOMEM;
    td_packed_entry *packed = &batch->entries[batch->entry_count];
    *packed = (td_packed_entry){
        .rank = entry->rank,
        .step = entry->step,
        .seq = entry->seq,
        .micro_batch = entry->micro_batch,
        .is_recompute = entry->is_recompute,
        .is_nan = entry->is_nan,
    };
    packed->metric = intern_metric(batch, entry->metric);
    packed->key = intern_text(batch, TD_KEY_SYMBOL, entry->key);
    packed->parent = intern_text(batch, TD_PARENT_SYMBOL, entry->parent);
    packed->stack = intern_text(batch, TD_STACK_SYMBOL, entry->stack);
    packed->arguments = intern_text(batch, TD_ARGUMENTS_SYMBOL, entry->arguments);
    if (settle_symbols(batch) != SQLITE_OK) return SQLITE_NOMEM;
    batch->entry_count++;
    return SQLITE_OK;
}

/* Keeps a value in the batch. One that a dictionary will give an id becomes a symbol. */
static int keep_cell(td_batch *batch, td_table_id refers_to, td_field value, td_cell *cell) {
    if (refers_to == TD_TABLE_EVENT_TYPES || refers_to == TD_TABLE_LANES) {
        td_map *symbols = refers_to == TD_TABLE_LANES ? &batch->lanes : &batch->types;
        cell->symbol = td_map_put(symbols, value.text, sizeof(td_symbol));
        return cell->symbol ? SQLITE_OK : SQLITE_NOMEM;
    }
    if (refers_to == TD_TABLE_TEXTS) {
        cell->symbol = intern_text(batch, TD_STACK_SYMBOL, value.text);
        return settle_symbols(batch);
    }
    cell->field = value;
    return td_arena_keep(&batch->arena, &cell->field.text) ? SQLITE_OK : SQLITE_NOMEM;
}

int td_batch_add_fact(td_batch *batch, td_table_id table, int64_t rank, int64_t step,
                      td_tuple columns) {
    td_facts *facts = &batch->facts[table];
    size_t width = TD_FIRST_COLUMN_CELL + columns.count;
    size_t old_capacity = facts->capacity;
    if (facts->count > 0 && facts->width != width) return SQLITE_MISUSE;
    if (!TD_RESERVE(facts->cells, facts->capacity, facts->count + width)) return SQLITE_NOMEM;
    batch->fact_cells += facts->capacity - old_capacity;

    td_cell *row = &facts->cells[facts->count];
    row[TD_RANK_CELL].field = td_int(rank);
    row[TD_STEP_CELL].field = td_int(step);
    for (size_t i = 0; i < columns.count; i++) {
        const td_column_spec *column = &td_tables[table].columns[i];
        if (!column->name) return SQLITE_MISUSE;
        int rc =
            keep_cell(batch, column->refers_to, columns.fields[i], &row[TD_FIRST_COLUMN_CELL + i]);
        if (rc != SQLITE_OK) return rc;
    }
    facts->width = width;
    facts->count += width;
    batch->lacks_rank |= rank == TD_NO_INT;
    return SQLITE_OK;
}

size_t td_batch_bytes(const td_batch *batch) {
    return batch->fact_cells * sizeof(td_cell) + td_map_bytes(&batch->types) +
           td_map_bytes(&batch->lanes) + batch->row_capacity * sizeof *batch->rows +
           batch->entry_capacity * sizeof *batch->entries + batch->symbol_bytes +
           batch->arena.bytes;
}

void td_batch_free(td_batch *batch) {
    while (batch) {
        td_batch *next = batch->next;
        td_vocabulary_release(batch->vocabulary);
        td_arena_free(&batch->arena);
        td_map_free(&batch->types);
        td_map_free(&batch->lanes);
        td_map_free(&batch->nested);
        for (int table = 0; table < TD_TABLE_COUNT; table++)
            free(batch->facts[table].cells);
        free(batch->rows);
        free(batch->entries);
        free(batch);
        batch = next;
    }
}
