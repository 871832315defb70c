#include "loaders/merge/places.h"

#include "loaders/merge/places.sql.h"
#include "loaders/merge/shard.h"
#include "loaders/store/sources/cycles.h"
#include "loaders/store/write/fact_writer.sql.h"

static int claim_key(td_ids *ids, td_claims *claims, int64_t source, sqlite3_stmt *row) {
    enum { RANK, STEP, METRIC, KIND, ROWS, NAN_ROWS, INF_ROWS, STATISTICS };
    int64_t metric = td_column_int(row, METRIC);
    td_coverage_key key = {td_column_int(row, RANK), td_column_int(row, STEP), 0,
                           claims->source_id};
    td_claim *claim = NULL;
    int rc = td_ids_translate(ids, TD_TABLE_METRICS, metric, &key.metric);
    if (rc == SQLITE_OK)
        rc = td_claims_make(claims, key, (td_kind)sqlite3_column_int(row, KIND), &claim);
    if (rc != SQLITE_OK) return rc;
    if (claim->is_superseded)
        return td_db_execute(
            ids->shard, note_superseded_sql,
            TD_TUPLE(td_int(key.rank), td_int(key.step), td_int(metric), td_int(source)));

    claim->rows = sqlite3_column_int64(row, ROWS);
    claim->nan_rows = sqlite3_column_int64(row, NAN_ROWS);
    claim->inf_rows = sqlite3_column_int64(row, INF_ROWS);
    claim->statistics = (td_statistic_set)sqlite3_column_int64(row, STATISTICS);
    return SQLITE_OK;
}

static int claim_keys(td_ids *ids, td_claims *claims, int64_t source) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(ids->shard, list_coverage_sql, TD_TUPLE(td_int(source)), &row);
    while (rc == SQLITE_ROW && (rc = claim_key(ids, claims, source, row)) == SQLITE_OK)
        rc = td_db_next(ids->shard, row);
    return rc == SQLITE_DONE ? td_claims_record(claims) : rc;
}

static int record_outcome(const td_claims *claims) {
    td_sources *sources = claims->sources;
    sources->summary->loaded += claims->has_records;
    sources->summary->rows += claims->kept_rows;
    int rc = td_db_execute(sources->db, recount_source_sql,
                           TD_TUPLE(td_int(claims->source_id), td_int(!claims->has_records)));
    if (rc != SQLITE_OK) return rc;
    return td_sources_warn_all(sources, claims->source_id, td_job_path(claims->job),
                               claims->report);
}

static int claim_source(td_store *store, td_ids *ids, sqlite3_stmt *row) {
    enum { THEIRS, OURS, PATH, ORIGIN, STARTED, IS_PART, COLUMNS };
    td_field source[COLUMNS];
    int rc = td_column_fields(row, 0, source, COLUMNS);
    if (rc != SQLITE_OK) return rc;

    td_report losses = {0};
    td_job job = {.files = &(td_file){.path = source[PATH].text.data},
                  .file_count = 1,
                  .origin = source[ORIGIN].text,
                  .started = source[STARTED].integer};
    td_claims claims = {.sources = &store->sources,
                        .sweeper = &store->sweeper,
                        .pending = &store->writer.pending,
                        .job = &job,
                        .source_id = source[OURS].integer,
                        .report = &losses,
                        .is_part = source[IS_PART].integer};
    rc = td_cycles_describe(ids->shard, source[THEIRS].integer, &claims.profile);
    if (rc == SQLITE_OK) rc = claim_keys(ids, &claims, source[THEIRS].integer);
    if (rc == SQLITE_OK) rc = record_outcome(&claims);
    td_claims_free(&claims);
    td_report_free(&losses);
    return rc;
}

int td_merge_places(td_store *store, td_ids *ids) {
    sqlite3_stmt *row = NULL;
    int rc = td_ids_import(ids, TD_TABLE_METRICS, taken_metrics_sql, TD_EMPTY_TUPLE);
    if (rc == SQLITE_OK) rc = td_db_query(ids->shard, list_taken_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW && (rc = claim_source(store, ids, row)) == SQLITE_OK)
        rc = td_db_next(ids->shard, row);
    if (rc != SQLITE_DONE) return rc;

    int64_t next_id;
    rc = td_db_select_int(store->db, next_event_id_sql, TD_EMPTY_TUPLE, &next_id);
    if (rc != SQLITE_OK) return rc;
    rc = td_db_execute(ids->shard, shift_events_sql, TD_TUPLE(td_int(next_id)));
    if (sqlite3_changes(ids->shard->handle) > 0) td_store_note_new_events(store, next_id);
    return rc;
}
