#include "loaders/store/derive/profile.h"

#include "loaders/store/derive/profile.sql.h"
#include "loaders/store/derive/stats.sql.h"

static int add_trend_row(td_batch *batch, sqlite3_stmt *row) {
    enum { RANK, STEP, METRIC, TARGET, COUNT, TOTAL, MIN, MAX };
    td_row trend = td_row_make(td_column_int(row, RANK), td_column_int(row, STEP),
                               (td_metric){.kind = TD_KIND_PROFILE});
    double count = sqlite3_column_double(row, COUNT);
    double total = sqlite3_column_double(row, TOTAL);
    td_values_set(&trend.values, TD_CALLS, count);
    td_values_set(&trend.values, TD_TOTAL, total);
    td_values_set(&trend.values, TD_MEAN, total / count);
    td_values_set(&trend.values, TD_MIN, sqlite3_column_double(row, MIN));
    td_values_set(&trend.values, TD_MAX, sqlite3_column_double(row, MAX));
    int rc = td_column_text(row, METRIC, &trend.metric.name);
    if (rc == SQLITE_OK) rc = td_column_text(row, TARGET, &trend.target.name);
    return rc == SQLITE_OK ? td_batch_add_row(batch, &trend) : rc;
}

int td_derive_trends(td_db *db, int64_t source, td_batch_sink *take, void *sink) {
    enum { ROWS_IN_BATCH = 4096 };
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, trend_rows_sql, TD_TUPLE(td_int(source)), &row);
    while (rc == SQLITE_ROW) {
        td_batch *batch = td_batch_new();
        if (!batch) return SQLITE_NOMEM;
        while (rc == SQLITE_ROW && batch->row_count < ROWS_IN_BATCH &&
               (rc = add_trend_row(batch, row)) == SQLITE_OK)
            rc = td_db_next(db, row);
        if (rc != SQLITE_ROW && rc != SQLITE_DONE) {
            td_batch_free(batch);
            break;
        }
        int taken = take(sink, batch);
        if (taken != SQLITE_OK) return taken;
    }
    return td_done(rc);
}

int td_derive_profile(td_db *db, int64_t source, td_range event_ids, td_totals *totals,
                      const td_profile_info *info) {
    static const char *const statements[] = {"INSERT INTO main.profiles VALUES (?1, ?2, ?3)",
                                             find_copy_transfers_sql, find_rdma_transfers_sql,
                                             derive_comm_ops_sql, derive_comm_matrix_sql};
    td_tuple profile = TD_TUPLE(td_int(source), td_int(event_ids.first), td_int(event_ids.last));
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(statements); i++)
        rc = td_db_execute(db, statements[i], profile);
    return rc == SQLITE_OK ? td_totals_store(totals, db, source, info) : rc;
}

typedef struct summary {
    const char *table, *select_sql, *join_sql;
} summary;

static int add_summary_rows(td_db *db, const summary *stats, int64_t first_id, td_text ranks) {
    char *sql = sqlite3_mprintf("INSERT INTO main.%s %s", stats->table, stats->select_sql);
    td_tuple arguments = TD_TUPLE(td_int(TD_NO_INT), td_int(first_id), td_txt(ranks));
    int rc = sql ? td_db_execute(db, sql, arguments) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return rc;
}

static int find_last_row(td_db *db, const summary *stats, int64_t *rowid) {
    char sql[64];
    sqlite3_snprintf(sizeof sql, sql, "SELECT ifnull(max(rowid), 0) FROM main.%s", stats->table);
    return td_db_select_int(db, sql, TD_EMPTY_TUPLE, rowid);
}

/* Adds the rows of the new profiles. Where a rank had rows already, their sum replaces both. */
static int update_summary(td_db *db, const summary *stats, int64_t first_id) {
    int64_t last_old = 0;
    int64_t last_new = 0;
    int rc = find_last_row(db, stats, &last_old);
    if (rc == SQLITE_OK) rc = add_summary_rows(db, stats, first_id, TD_NO_TEXT);
    if (rc != SQLITE_OK || last_old == 0) return rc;
    rc = find_last_row(db, stats, &last_new);
    if (rc == SQLITE_OK) rc = td_db_execute(db, stats->join_sql, TD_TUPLE(td_int(last_old)));
    if (rc != SQLITE_OK) return rc;
    return td_db_script(db,
                        "DELETE FROM main.%s WHERE rowid <= %lld AND rank IN (SELECT rank FROM "
                        "main.%s WHERE rowid > %lld)",
                        stats->table, (long long)last_new, stats->table, (long long)last_new);
}

static int rebuild_ranks(td_db *db, const summary *stats, const td_map *ranks) {
    td_buffer list = {0};
    for (const int64_t *rank = td_map_first(ranks); rank; rank = td_map_next(rank)) {
        td_buffer_add_char(&list, list.size == 0 ? '[' : ',');
        td_buffer_add_int(&list, *rank);
    }
    td_buffer_add_char(&list, ']');
    const char *clear = "DELETE FROM main.%s WHERE rank IN (SELECT value FROM json_each(%Q))";
    int rc =
        td_buffer_string(&list) ? td_db_script(db, clear, stats->table, list.data) : SQLITE_NOMEM;
    if (rc == SQLITE_OK) rc = add_summary_rows(db, stats, TD_NO_INT, td_buffer_text(&list));
    td_buffer_free(&list);
    return rc;
}

int td_derive_summaries(td_db *db, int64_t first_id, const td_map *stale_ranks) {
    static const summary summaries[] = {{"op_stats", select_op_stats_sql, join_op_stats_sql},
                                        {"api_stats", select_api_stats_sql, join_api_stats_sql}};
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(summaries); i++) {
        rc = update_summary(db, &summaries[i], first_id);
        if (rc == SQLITE_OK && stale_ranks->count > 0)
            rc = rebuild_ranks(db, &summaries[i], stale_ranks);
    }
    return rc == SQLITE_OK ? td_db_script(db, "%s", find_global_ranks_sql) : rc;
}
