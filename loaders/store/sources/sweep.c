#include "loaders/store/sources/sweep.h"

#include "loaders/store/insert/keyed_row.h"
#include "loaders/store/sources/sweep.sql.h"

enum { MOST_BYTES = 8 << 20 };

static int note_targets(td_sweeper *sweeper, td_share share, td_tuple arguments) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(sweeper->db, covered_targets_sql, arguments, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(sweeper->db, row)) {
        int64_t pair[2] = {share.metric, sqlite3_column_int64(row, 0)};
        td_key *key = td_map_put(&sweeper->removed, TD_KEY(pair), sizeof *key);
        if (key) *key = (td_key){share.rank, share.step, pair[1], share.metric};
        if (key && td_map_bytes(&sweeper->removed) < MOST_BYTES) continue;
        sweeper->must_sweep = true;
        td_db_stop(row);
        return key ? SQLITE_OK : SQLITE_NOMEM;
    }
    return td_done(rc);
}

int td_sweeper_remove(td_sweeper *sweeper, td_share share) {
    td_tuple arguments = TD_TUPLE(td_int(share.rank), td_int(share.step), td_int(share.metric),
                                  td_int(share.source));
    const char *const deletions[] = {delete_rows_sql,           delete_entries_sql,
                                     delete_api_checks_sql,     delete_api_check_outputs_sql,
                                     delete_free_benchmark_sql, delete_coverage_sql,
                                     delete_rank_step_sql};
    int rc = sweeper->must_sweep ? SQLITE_OK : note_targets(sweeper, share, arguments);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(deletions); i++)
        rc = td_db_execute(sweeper->db, deletions[i], arguments);
    return rc;
}

static int delete_profile(td_db *db, long long source, long long first, long long last) {
    static const char *const by_id[] = {"profile_events", "task_details", "mark_details",
                                        "comm_details",   "comm_ops",     NULL};
    static const char *const by_source[] = {
        "counters",     "memory_samples", "allocations", "reported_links", "group_members",
        "event_totals", "step_breakdown", "comm_matrix", "profiles",       NULL};
    int rc = td_db_script(
        db, "DELETE FROM main.comm_transfers WHERE collective_id BETWEEN %lld AND %lld", first,
        last);
    for (const char *const *table = by_id; rc == SQLITE_OK && *table; table++)
        rc = td_db_script(db, "DELETE FROM main.%s WHERE id BETWEEN %lld AND %lld", *table, first,
                          last);
    for (const char *const *table = by_source; rc == SQLITE_OK && *table; table++)
        rc = td_db_script(db, "DELETE FROM main.%s WHERE source_id = %lld", *table, source);
    return rc;
}

static int remove_profile(td_sweeper *sweeper, int64_t source) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(sweeper->db, find_profile_sql, TD_TUPLE(td_int(source)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    int64_t first = td_column_int(row, 0);
    int64_t last = td_column_int(row, 1);
    td_db_stop(row);
    sweeper->has_removed_profile = true;
    return delete_profile(sweeper->db, source, first, last);
}

int td_sweeper_remove_source(td_sweeper *sweeper, int64_t source) {
    for (;;) {
        sqlite3_stmt *row = NULL;
        int rc = td_db_query(sweeper->db, any_share_sql, TD_TUPLE(td_int(source)), &row);
        if (rc != SQLITE_ROW) return rc == SQLITE_DONE ? remove_profile(sweeper, source) : rc;
        td_share share = {td_column_int(row, 0), td_column_int(row, 1), td_column_int(row, 2),
                          source};
        td_db_stop(row);
        rc = td_sweeper_remove(sweeper, share);
        if (rc != SQLITE_OK) return rc;
    }
}

int td_sweeper_finish(td_sweeper *sweeper) {
    const td_key *key = td_map_first(&sweeper->removed);
    for (; key && !sweeper->must_sweep; key = td_map_next(key)) {
        bool is_back;
        int rc = td_key_is_stored(sweeper->db, key, &is_back);
        if (rc != SQLITE_OK) return rc;
        sweeper->must_sweep = !is_back;
    }
    return sweeper->must_sweep ? td_db_script(sweeper->db, "%s", sweep_sql) : SQLITE_OK;
}

void td_sweeper_free(td_sweeper *sweeper) {
    td_map_free(&sweeper->removed);
}
