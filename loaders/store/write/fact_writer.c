#include "loaders/store/write/fact_writer.h"

#include "loaders/store/insert/facts.h"
#include "loaders/store/write/fact_writer.sql.h"

td_fact_writer td_fact_writer_make(td_db *db, td_targets *targets) {
    return (td_fact_writer){
        .db = db,
        .targets = targets,
        .types = {find_type_sql, add_type_sql, .stored = 4},
        .lanes = {find_lane_sql, add_lane_sql, .stored = 5},
        .tally = td_tally_make(db->err),
    };
}

void td_fact_writer_begin_job(td_fact_writer *writer) {
    writer->first_id = writer->last_id = writer->records = writer->events = writer->checks = 0;
    writer->given_rank = writer->rank = TD_NO_INT;
    td_tally_free(&writer->tally);
}

/* Profiles come in the order of their paths, and each takes the lowest rank that is free. */
static int give_rank(td_fact_writer *writer, td_claims *claims) {
    td_sources *sources = claims->sources;
    writer->given_rank = claims->job->likely_rank;
    if (writer->given_rank != TD_NO_INT) return SQLITE_OK;
    writer->given_rank = sources->options->as_rank;
    while (td_map_find(&sources->profile_ranks, TD_KEY(writer->given_rank)))
        writer->given_rank++;
    int rc = td_sources_take_rank(sources, writer->given_rank);
    if (rc != SQLITE_OK || writer->given_rank == sources->options->as_rank) return rc;

    td_error note;
    td_error_set(&note, TD_NO_OFFSET,
                 "it tells no rank, so it is numbered by its path as rank %lld",
                 (long long)writer->given_rank);
    return td_report_warn(claims->report, td_job_path(claims->job), TD_WARN_UNSURE_PLACE, &note);
}

static int resolve(td_fact_writer *writer, td_column_kind kind, td_cell *cell) {
    if (kind == TD_EVENT_ID && cell->field.integer != TD_NO_INT) {
        cell->field.integer += writer->first_id;
        if (cell->field.integer > writer->last_id) writer->last_id = cell->field.integer;
    }
    if (kind != TD_TYPE_ID && kind != TD_LANE_ID) return SQLITE_OK;
    td_symbol *symbol = cell->symbol;
    td_dictionary *dictionary = kind == TD_TYPE_ID ? &writer->types : &writer->lanes;
    int rc = td_dictionary_resolve(writer->db, dictionary, symbol);
    cell->field = td_int(td_symbol_id(symbol));
    return rc;
}

static td_span span_of(const td_cell *event) {
    enum { ID = TD_FIRST_COLUMN_CELL, TYPE, LANE, START, DURATION };
    return (td_span){event[TD_RANK_CELL].field.integer, event[TD_STEP_CELL].field.integer,
                     event[TYPE].symbol, event[START].field.integer, event[DURATION].field.integer};
}

static void count_record(td_fact_writer *writer, int64_t rank) {
    writer->rank = writer->records++ == 0 || writer->rank == rank ? rank : TD_NO_INT;
}

/* Makes the row ready to be bound. */
static int prepare_row(td_fact_writer *writer, td_fact_table table, td_cell *row, td_claims *claims,
                       int64_t metric_id) {
    const td_fact_layout *layout = &td_fact_layouts[table];
    int64_t *rank = &row[TD_RANK_CELL].field.integer;
    int rc = SQLITE_OK;
    if (*rank == TD_NO_INT) *rank = writer->given_rank;
    if (*rank != writer->rank) rc = td_sources_take_rank(claims->sources, *rank);
    count_record(writer, *rank);

    if (rc == SQLITE_OK && layout->is_placed && table != TD_GROUP_MEMBERS) {
        td_claim *claim = NULL;
        td_share share = {*rank, row[TD_STEP_CELL].field.integer, metric_id, claims->source_id};
        rc = td_claims_make(claims, share, TD_KIND_PROFILE, &claim);
    }
    td_span span = table == TD_EVENTS ? span_of(row) : (td_span){.dur = TD_NO_INT};
    for (int column = 0; rc == SQLITE_OK && layout->columns[column].name; column++)
        rc = resolve(writer, layout->columns[column].kind, &row[TD_FIRST_COLUMN_CELL + column]);
    bool is_finished = span.start != TD_NO_INT && span.dur != TD_NO_INT;
    return rc == SQLITE_OK && is_finished ? td_tally_add(&writer->tally, &span) : rc;
}

static int claim_check(td_fact_writer *writer, td_fact_table table, const td_cell *row,
                       td_claims *claims, int64_t metric_id) {
    td_share share = {row[TD_RANK_CELL].field.integer, row[TD_STEP_CELL].field.integer, metric_id,
                      claims->source_id};
    td_claim *claim = NULL;
    count_record(writer, share.rank);
    writer->checks++;
    return td_claims_make(claims, share, TD_KIND_API_CHECK + (table - TD_FIRST_CHECK_TABLE),
                          &claim);
}

static int add_table(td_fact_writer *writer, td_fact_table table, const td_facts *facts,
                     td_claims *claims, int64_t metric_id) {
    for (size_t cell = 0; cell < facts->count; cell += facts->width) {
        td_cell *row = &facts->cells[cell];
        int rc = table >= TD_FIRST_CHECK_TABLE ? claim_check(writer, table, row, claims, metric_id)
                                               : prepare_row(writer, table, row, claims, metric_id);
        if (rc != SQLITE_OK) return rc;
    }
    if (table == TD_EVENTS) writer->events += (int64_t)(facts->count / facts->width);
    return td_facts_insert(writer->db, &td_fact_layouts[table], facts, claims->source_id);
}

static int begin_writing(td_fact_writer *writer, const td_batch *batch, td_claims *claims) {
    int rc = td_db_select_int(writer->db, next_event_id_sql, TD_EMPTY_TUPLE, &writer->first_id);
    writer->last_id = writer->first_id;
    claims->is_part = batch->has_steps;
    return rc;
}

/* A checker's file fills one table, and holds its steps under a metric of the dump that it checks.
 */
static int add_checks(td_fact_writer *writer, td_fact_table table, const td_facts *facts,
                      td_claims *claims) {
    int64_t metric_id = 0;
    int rc = td_targets_metric_id(writer->targets, td_text_of("forward"), &metric_id);
    return rc == SQLITE_OK ? add_table(writer, table, facts, claims, metric_id) : rc;
}

static int add_profile(td_fact_writer *writer, td_batch *batch, td_claims *claims) {
    int rc = batch->lacks_rank && writer->given_rank == TD_NO_INT ? give_rank(writer, claims)
                                                                  : SQLITE_OK;
    if (batch->lacks_rank && !td_ranges_contain(claims->job->ranks, writer->given_rank)) {
        claims->report->left_out++;
        return rc;
    }
    /* A profile holds its steps under this metric, whether or not it has rows of it. */
    int64_t metric_id = 0;
    if (rc == SQLITE_OK)
        rc = td_targets_metric_id(writer->targets, td_text_of("step_time"), &metric_id);
    if (rc == SQLITE_OK && writer->first_id == 0) rc = begin_writing(writer, batch, claims);
    for (td_fact_table table = 0; rc == SQLITE_OK && table < TD_FACT_TABLES; table++)
        if (batch->facts[table].count > 0)
            rc = add_table(writer, table, &batch->facts[table], claims, metric_id);
    return rc;
}

int td_fact_writer_add(td_fact_writer *writer, td_batch *batch, td_claims *claims) {
    for (td_fact_table table = TD_FIRST_CHECK_TABLE; table < TD_FACT_TABLES; table++)
        if (batch->facts[table].count > 0)
            return add_checks(writer, table, &batch->facts[table], claims);
    return add_profile(writer, batch, claims);
}

void td_fact_writer_forget(td_fact_writer *writer) {
    td_dictionary_forget(&writer->types);
    td_dictionary_forget(&writer->lanes);
    td_tally_free(&writer->tally);
}
