#include "loaders/store/write/writer.h"

#include "loaders/store/derive/profile.h"
#include "loaders/store/insert/bulk.h"
#include "loaders/store/write/writer.sql.h"

void td_writer_init(td_writer *writer, td_db *db) {
    *writer = (td_writer){
        .db = db,
        .targets = td_targets_make(db, TD_RULE_DUMP),
        .items = {find_item_sql, add_item_sql, .stored = 5, .owns_table = true},
        .forms = {find_form_sql, add_form_sql, .stored = 5, .owns_table = true},
        .texts = {find_text_sql, add_text_sql, .stored = 1, .owns_table = true},
        .pending = {.targets = &writer->targets,
                    .rollup = &writer->rollup,
                    .spans = &writer->spans},
        .rollup.db = db,
        .spans.db = db,
        .facts = td_fact_writer_make(db, &writer->targets, &writer->texts),
    };
}

td_dictionary *td_writer_dictionary(td_writer *writer, td_table_id table) {
    switch (table) {
    case TD_TABLE_METRICS:
        return &writer->targets.metrics;
    case TD_TABLE_TARGETS:
        return &writer->targets.targets;
    case TD_TABLE_TAGS:
        return &writer->targets.tags;
    case TD_TABLE_ITEMS:
        return &writer->items;
    case TD_TABLE_FORMS:
        return &writer->forms;
    case TD_TABLE_TEXTS:
        return &writer->texts;
    case TD_TABLE_EVENT_TYPES:
        return &writer->facts.types;
    case TD_TABLE_LANES:
        return &writer->facts.lanes;
    default:
        return NULL;
    }
}

static int claim_place(td_writer *writer, td_claims *claims, int64_t rank, int64_t step,
                       td_symbol *metric, td_claim **claim) {
    int rc = td_dictionary_resolve(writer->db, &writer->targets.metrics, metric);
    td_coverage_key key = {rank, step, metric->id, claims->source_id};
    *claim = td_claims_latest(claims, key);
    if (rc != SQLITE_OK || *claim) return rc;
    return td_claims_make(claims, key, td_unpack_metric(metric).kind, claim);
}

static int add_row(td_writer *writer, const td_packed_row *row, td_claims *claims) {
    td_claim *claim = NULL;
    int rc = claim_place(writer, claims, row->rank, row->step, row->metric, &claim);
    if (rc != SQLITE_OK || claim->is_superseded) return rc;
    claim->rows++;
    claim->nan_rows += row->has_nan;
    claim->inf_rows += row->has_inf;
    claim->statistics |= row->number_set | row->nan_set;

    rc = td_targets_resolve(&writer->targets, row->target, row->metric);
    if (rc == SQLITE_OK) rc = td_dictionary_resolve(writer->db, &writer->items, row->item);
    if (rc == SQLITE_OK) rc = td_dictionary_resolve(writer->db, &writer->forms, row->form);
    if (rc != SQLITE_OK) return rc;
    bool may_be_stored = claim->is_shared || claim->flushes != writer->pending.flushes;
    return td_pending_add(&writer->pending, row, claims->source_id, may_be_stored);
}

static int resolve_entry(td_writer *writer, const td_packed_entry *entry, td_claims *claims) {
    td_claim *claim = NULL; /* an entry without tensors holds its place too */
    int rc = claim_place(writer, claims, entry->rank, entry->step, entry->metric, &claim);
    td_symbol *texts[] = {entry->key, entry->parent, entry->stack, entry->arguments};
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(texts); i++)
        rc = td_dictionary_resolve(writer->db, &writer->texts, texts[i]);
    if (rc != SQLITE_OK) return rc;
    return td_spans_cover(&writer->spans, TD_SEQS_OF_KEY, td_symbol_id(entry->key), entry->seq);
}

typedef struct entry_run {
    const td_packed_entry *entries;
    int64_t source_id;
} entry_run;

static void bind_entry(td_binder *binder, const void *rows, size_t index) {
    const entry_run *run = rows;
    const td_packed_entry *entry = &run->entries[index];
    td_bind_int(binder, entry->rank);
    td_bind_int(binder, entry->step);
    td_bind_int(binder, entry->seq);
    td_bind_int(binder, run->source_id);
    td_bind_int(binder, td_symbol_id(entry->key));
    td_bind_int(binder, td_symbol_id(entry->parent));
    td_bind_int(binder, td_symbol_id(entry->stack));
    td_bind_int(binder, td_symbol_id(entry->arguments));
    td_bind_int(binder, entry->micro_batch);
    td_bind_int(binder, entry->is_recompute);
    td_bind_int(binder, entry->is_nan);
}

static int add_entries(td_writer *writer, const td_batch *batch, td_claims *claims) {
    for (size_t i = 0; i < batch->entry_count; i++) {
        int rc = resolve_entry(writer, &batch->entries[i], claims);
        if (rc != SQLITE_OK) return rc;
    }
    td_bulk bulk = {
        .table = "dump_entries",
        .columns = {"rank", "step", "seq", "source_id", "key_id", "parent_id", "stack_id",
                    "arguments_id", "micro_batch", "is_recompute", "is_nan"},
        .bind = bind_entry,
        .rows = &(entry_run){batch->entries, claims->source_id},
    };
    return td_bulk_insert(writer->db, &bulk, batch->entry_count);
}

int td_writer_add(td_writer *writer, td_batch *batch, td_claims *claims) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < batch->row_count; i++)
        rc = add_row(writer, &batch->rows[i], claims);
    if (rc == SQLITE_OK) rc = td_targets_flush(&writer->targets);
    if (rc == SQLITE_OK) rc = add_entries(writer, batch, claims);
    if (rc == SQLITE_OK) rc = td_fact_writer_add(&writer->facts, batch, claims);

    if (batch->row_count == 0) { /* pending rows would point into it */
        td_batch_free(batch);
        return rc;
    }
    td_pending_keep(&writer->pending, batch);
    if (rc == SQLITE_OK && td_pending_is_full(&writer->pending))
        rc = td_pending_flush(&writer->pending);
    return rc;
}

typedef struct file_writer {
    td_writer *writer;
    td_claims *claims;
} file_writer;

static int add_derived_batch(void *sink, td_batch *batch) {
    const file_writer *file = sink;
    return td_writer_add(file->writer, batch, file->claims);
}

int td_writer_end_profile(td_writer *writer, td_claims *claims) {
    td_fact_writer *facts = &writer->facts;
    td_range event_ids = {facts->first_id, facts->last_id};
    int rc = td_derive_profile(writer->db, claims->source_id, event_ids, &facts->totals,
                               &claims->profile);
    if (rc != SQLITE_OK) return rc;
    return td_derive_trends(writer->db, claims->source_id, add_derived_batch,
                            &(file_writer){writer, claims});
}

void td_writer_reset(td_writer *writer) {
    td_pending_discard(&writer->pending);
    td_pending_forget_keys(&writer->pending);
    td_targets_forget(&writer->targets);
    td_dictionary_forget(&writer->items);
    td_dictionary_forget(&writer->forms);
    td_dictionary_forget(&writer->texts);
    td_spans_forget(&writer->spans);
    td_fact_writer_forget(&writer->facts);
}

void td_writer_free(td_writer *writer) {
    td_writer_reset(writer);
    td_pending_free(&writer->pending);
    td_rollup_free(&writer->rollup);
}
