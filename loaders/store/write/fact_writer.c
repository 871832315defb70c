#include "loaders/store/write/fact_writer.h"

#include "loaders/store/insert/facts.h"
#include "loaders/store/sources/cycles.h"
#include "loaders/store/write/fact_writer.sql.h"

td_fact_writer td_fact_writer_make(td_db *db, td_targets *targets, td_dictionary *texts) {
    return (td_fact_writer){
        .db = db,
        .targets = targets,
        .texts = texts,
        .types = {find_type_sql, add_type_sql, .stored = 4},
        .lanes = {find_lane_sql, add_lane_sql, .stored = 5},
        .totals = td_totals_make(db->err),
    };
}

void td_fact_writer_begin_job(td_fact_writer *writer) {
    writer->first_id = writer->last_id = writer->records = 0;
    memset(writer->rows, 0, sizeof writer->rows);
    writer->given_rank = writer->rank = TD_NO_INT;
    td_totals_free(&writer->totals);
}

/* Profiles come in the order of their paths, and each takes the lowest rank that is free. */
static int give_free_rank(td_fact_writer *writer, td_claims *claims) {
    td_sources *sources = claims->sources;
    while (td_map_find(&sources->profile_ranks, TD_KEY(sources->next_free_rank)))
        sources->next_free_rank++;
    writer->given_rank = sources->next_free_rank;
    int rc = td_sources_reserve_rank(sources, writer->given_rank);
    if (rc != SQLITE_OK || writer->given_rank == sources->options->as_rank) return rc;

    td_error note;
    td_error_set(&note, TD_NO_OFFSET,
                 "it tells no rank, so it is numbered by its path as rank %lld",
                 (long long)writer->given_rank);
    return td_report_warn(claims->report, td_job_path(claims->job), TD_WARN_UNSURE_PLACE, &note);
}

static int give_rank(td_fact_writer *writer, const td_profile_info *profile, td_claims *claims) {
    int rc = SQLITE_OK;
    writer->given_rank = claims->job->likely_rank;
    if (writer->given_rank == TD_NO_INT)
        rc = td_cycles_find_rank(claims->sources, profile, &writer->given_rank);
    if (rc == SQLITE_OK && writer->given_rank == TD_NO_INT) rc = give_free_rank(writer, claims);
    return rc == SQLITE_OK ? td_cycles_remember(claims->sources, profile, writer->given_rank) : rc;
}

/* The dictionary for a column whose cells are symbols, or NULL. */
static td_dictionary *dictionary_for(td_fact_writer *writer, td_table_id refers_to) {
    if (refers_to == TD_TABLE_EVENT_TYPES) return &writer->types;
    if (refers_to == TD_TABLE_LANES) return &writer->lanes;
    return refers_to == TD_TABLE_TEXTS ? writer->texts : NULL;
}

/* Replaces the index of an event, or a symbol, with its id. */
static int resolve(td_fact_writer *writer, td_table_id refers_to, td_cell *cell) {
    if (refers_to == TD_TABLE_EVENTS && cell->field.integer != TD_NO_INT) {
        cell->field.integer += writer->first_id;
        if (cell->field.integer > writer->last_id) writer->last_id = cell->field.integer;
    }
    td_dictionary *dictionary = dictionary_for(writer, refers_to);
    if (!dictionary) return SQLITE_OK;
    td_symbol *symbol = cell->symbol;
    int rc = td_dictionary_resolve(writer->db, dictionary, symbol);
    cell->field = td_int(td_symbol_id(symbol));
    return rc;
}

static td_finished_event event_of(const td_cell *row) {
    enum { ID = TD_FIRST_COLUMN_CELL, TYPE, LANE, START, DURATION };
    return (td_finished_event){row[TD_RANK_CELL].field.integer, row[TD_STEP_CELL].field.integer,
                               row[TYPE].symbol, row[START].field.integer,
                               row[DURATION].field.integer};
}

static td_kind kind_of(const td_table_spec *spec, const td_claims *claims) {
    return claims->profile.is_only_marks ? TD_KIND_MARKS : spec->kind;
}

/* Fills in the row's rank, and claims its rank and step. `*is_kept` is false if a later start of
 * the job has them. */
static int claim_row(td_fact_writer *writer, const td_table_spec *spec, td_cell *row,
                     td_claims *claims, int64_t metric_id, bool *is_kept) {
    int64_t *rank = &row[TD_RANK_CELL].field.integer;
    int rc = SQLITE_OK;
    *is_kept = true;
    if (spec->role == TD_BY_SOURCE && !spec->has_rank) return rc;
    if (*rank == TD_NO_INT) *rank = writer->given_rank;
    if (*rank != writer->rank && kind_of(spec, claims) == TD_KIND_PROFILE)
        rc = td_sources_reserve_rank(claims->sources, *rank);
    writer->rank = writer->records++ == 0 || writer->rank == *rank ? *rank : TD_NO_INT;

    if (spec->kind == TD_KIND_CURVE) {
        claims->has_records = true;
        return td_stale_curves_note(&claims->sweeper->stale_curves, *rank,
                                    row[TD_STEP_CELL].field.integer);
    }
    if (rc != SQLITE_OK || !spec->has_rank || (spec->flags & TD_UNCLAIMED)) return rc;
    td_claim *claim = NULL;
    td_coverage_key key = {*rank, row[TD_STEP_CELL].field.integer, metric_id, claims->source_id};
    rc = td_claims_make(claims, key, kind_of(spec, claims), &claim);
    *is_kept = rc == SQLITE_OK && !claim->is_superseded;
    return rc;
}

static bool is_nested(const td_batch *batch, const td_cell *event) {
    return batch->nested.count > 0 &&
           td_map_find(&batch->nested, TD_KEY(event[TD_FIRST_COLUMN_CELL].field.integer));
}

static int resolve_row(td_fact_writer *writer, const td_batch *batch, td_table_id table,
                       td_cell *row) {
    size_t width = batch->facts[table].width;
    const td_column_spec *column = td_tables[table].columns;
    bool is_totalled =
        table == TD_TABLE_EVENTS && !batch->profile.is_only_marks && !is_nested(batch, row);
    td_finished_event event = is_totalled ? event_of(row) : (td_finished_event){.dur = TD_NO_INT};
    /* A loader may not know the rank, which a task repeats in its last column but one. */
    if (table == TD_TABLE_TASK_DETAILS) row[width - 2] = row[TD_RANK_CELL];
    int rc = SQLITE_OK;
    for (size_t i = TD_FIRST_COLUMN_CELL; rc == SQLITE_OK && i < width; i++, column++)
        if (column->refers_to != TD_NO_TABLE) rc = resolve(writer, column->refers_to, &row[i]);
    bool is_finished = event.start != TD_NO_INT && event.dur != TD_NO_INT;
    return rc == SQLITE_OK && is_finished ? td_totals_add(&writer->totals, &event) : rc;
}

/* Its events follow those of all earlier profiles. */
static int begin_profile(td_fact_writer *writer, const td_batch *batch, td_claims *claims) {
    int rc = td_db_select_int(writer->db, next_event_id_sql, TD_EMPTY_TUPLE, &writer->first_id);
    writer->last_id = writer->first_id;
    claims->is_part = batch->profile.has_steps;
    return rc;
}

static int add_table(td_fact_writer *writer, td_table_id table, td_batch *batch,
                     td_claims *claims) {
    const td_table_spec *spec = &td_tables[table];
    const td_kind_spec *kind = &td_kinds[kind_of(spec, claims)];
    int64_t metric_id = 0;
    td_text metric = td_text_of(kind->metric ? kind->metric : kind->name);
    int rc = spec->flags & TD_UNCLAIMED ? SQLITE_OK
                                        : td_targets_metric_id(writer->targets, metric, &metric_id);
    if (rc == SQLITE_OK && spec->kind == TD_KIND_PROFILE && writer->first_id == 0)
        rc = begin_profile(writer, batch, claims);

    td_facts *facts = &batch->facts[table];
    size_t kept = 0;
    for (size_t cell = 0; rc == SQLITE_OK && cell < facts->count; cell += facts->width) {
        td_cell *row = &facts->cells[cell];
        bool is_kept;
        rc = claim_row(writer, spec, row, claims, metric_id, &is_kept);
        if (rc != SQLITE_OK || !is_kept) continue;
        rc = resolve_row(writer, batch, table, row);
        if (kept < cell) memcpy(&facts->cells[kept], row, facts->width * sizeof *row);
        kept += facts->width;
    }
    if (rc != SQLITE_OK) return rc;
    facts->count = kept;
    writer->rows[table] += (int64_t)(kept / facts->width);
    return td_facts_insert(writer->db, spec, facts, claims->source_id);
}

int td_fact_writer_add(td_fact_writer *writer, td_batch *batch, td_claims *claims) {
    int rc = batch->lacks_rank && writer->given_rank == TD_NO_INT
                 ? give_rank(writer, &batch->profile, claims)
                 : SQLITE_OK;
    if (batch->lacks_rank && !td_ranges_contain(claims->job->ranks, writer->given_rank)) {
        claims->report->left_out++;
        return rc;
    }
    claims->profile = batch->profile;
    for (td_table_id table = TD_FIRST_TABLE; rc == SQLITE_OK && table < TD_TABLE_COUNT; table++)
        if (batch->facts[table].count > 0) rc = add_table(writer, table, batch, claims);
    return rc;
}

void td_fact_writer_forget(td_fact_writer *writer) {
    td_dictionary_forget(&writer->types);
    td_dictionary_forget(&writer->lanes);
    td_totals_free(&writer->totals);
}
