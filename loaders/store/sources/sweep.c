#include "loaders/store/sources/sweep.h"

#include "loaders/store/insert/keyed_row.h"
#include "loaders/store/sources/sweep.sql.h"

enum { MOST_BYTES = 8 << 20 };

static int note_targets(td_sweeper *sweeper, td_coverage_key covered, td_tuple arguments) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(sweeper->db, covered_targets_sql, arguments, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(sweeper->db, row)) {
        int64_t pair[2] = {covered.metric, sqlite3_column_int64(row, 0)};
        td_key *key = td_map_put(&sweeper->removed, TD_KEY(pair), sizeof *key);
        if (key) *key = (td_key){covered.rank, covered.step, pair[1], covered.metric};
        if (key && td_map_bytes(&sweeper->removed) < MOST_BYTES) continue;
        sweeper->must_sweep = true;
        td_db_stop(row);
        return key ? SQLITE_OK : SQLITE_NOMEM;
    }
    return td_done(rc);
}

/* These rows have no metric. A source that has them always loses a step with all its metrics. */
static int delete_step(td_sweeper *sweeper, const td_table_spec *table, td_coverage_key covered) {
    td_db *db = sweeper->db;
    if (!table->has_step && covered.step != TD_NO_STEP) return SQLITE_OK;
    char *sql = sqlite3_mprintf("DELETE FROM main.%s WHERE source_id = ?1 AND rank = ?2%s",
                                table->name, table->has_step ? " AND step = ?3" : "");
    td_tuple arguments =
        TD_TUPLE(td_int(covered.source), td_int(covered.rank), td_int(covered.step));
    int rc = sql ? td_db_execute(db, sql, arguments) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (rc != SQLITE_OK || table->kind != TD_KIND_CURVE || !sqlite3_changes(db->handle)) return rc;
    return td_stale_curves_note(&sweeper->stale_curves, covered.rank, covered.step);
}

int td_sweeper_remove(td_sweeper *sweeper, td_coverage_key covered) {
    td_tuple arguments = TD_TUPLE(td_int(covered.rank), td_int(covered.step),
                                  td_int(covered.metric), td_int(covered.source));
    const char *const deletions[] = {delete_rows_sql, delete_coverage_sql, delete_rank_step_sql};
    int rc = sweeper->must_sweep ? SQLITE_OK : note_targets(sweeper, covered, arguments);
    if (rc == SQLITE_OK) rc = td_rollup_remove_stored(sweeper->rollup, covered_rows_sql, arguments);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(deletions); i++)
        rc = td_db_execute(sweeper->db, deletions[i], arguments);
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++)
        if (td_tables[id].role == TD_BY_STEP) rc = delete_step(sweeper, &td_tables[id], covered);
    return rc;
}

static int delete_profile(td_db *db, long long source, long long first, long long last) {
    int rc = SQLITE_OK;
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++) {
        const td_table_spec *table = &td_tables[id];
        const char *event = td_event_column(table);
        if (event)
            rc = td_db_script(db, "DELETE FROM main.%s WHERE %s BETWEEN %lld AND %lld", table->name,
                              event, first, last);
        else if (table->role == TD_BY_PROFILE)
            rc =
                td_db_script(db, "DELETE FROM main.%s WHERE source_id = %lld", table->name, source);
    }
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

static int delete_by_source(td_sweeper *sweeper, td_table_id table, int64_t source) {
    char *sql = sqlite3_mprintf("DELETE FROM main.%s WHERE source_id = ?1", td_tables[table].name);
    int rc = sql ? td_db_execute(sweeper->db, sql, TD_TUPLE(td_int(source))) : SQLITE_NOMEM;
    sqlite3_free(sql);
    /* A launch may have voided steps that it never reached. */
    if (rc == SQLITE_OK && table == TD_TABLE_CURVE_LAUNCHES && sqlite3_changes(sweeper->db->handle))
        sweeper->stale_curves.are_all = true;
    return rc;
}

/* Removes the rows of `coverage` that `query` finds one by one. */
static int remove_each(td_sweeper *sweeper, const char *query, int64_t source, int64_t step) {
    for (;;) {
        sqlite3_stmt *row = NULL;
        int rc = td_db_query(sweeper->db, query, TD_TUPLE(td_int(source), td_int(step)), &row);
        if (rc != SQLITE_ROW) return td_done(rc);
        td_coverage_key covered = {td_column_int(row, 0), td_column_int(row, 1),
                                   td_column_int(row, 2), source};
        td_db_stop(row);
        rc = td_sweeper_remove(sweeper, covered);
        if (rc != SQLITE_OK) return rc;
    }
}

int td_sweeper_remove_source(td_sweeper *sweeper, int64_t source) {
    int rc = remove_each(sweeper, any_coverage_sql, source, TD_NO_INT);
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++)
        if (td_tables[id].role == TD_BY_SOURCE) rc = delete_by_source(sweeper, id, source);
    return rc == SQLITE_OK ? remove_profile(sweeper, source) : rc;
}

int td_sweeper_resume_source(td_sweeper *sweeper, int64_t source, int64_t reread_step) {
    int rc = delete_by_source(sweeper, TD_TABLE_RESUME_POINTS, source);
    if (rc != SQLITE_OK || reread_step == TD_NO_INT) return rc;
    return remove_each(sweeper, any_coverage_of_step_sql, source, reread_step);
}

/* Deletes the rows of a dictionary that no column of another table refers to. */
static int sweep_dictionary(td_db *db, td_table_id dictionary) {
    sqlite3_str *used = sqlite3_str_new(NULL);
    for (td_table_id id = TD_FIRST_TABLE; id < TD_TABLE_COUNT; id++) {
        if (id == dictionary) continue;
        for (const td_column_spec *column = td_tables[id].columns; column->name; column++) {
            if (column->refers_to != dictionary) continue;
            if (sqlite3_str_length(used) > 0) sqlite3_str_appendall(used, " UNION ALL ");
            sqlite3_str_appendf(used, "SELECT ifnull(%s, 0) FROM main.%s", column->name,
                                td_tables[id].name);
        }
    }
    char *ids = sqlite3_str_finish(used);
    int rc = ids ? td_db_script(db, "DELETE FROM main.%s WHERE rowid NOT IN (%s)",
                                td_tables[dictionary].name, ids)
                 : SQLITE_NOMEM;
    sqlite3_free(ids);
    return rc;
}

static int sweep(td_db *db) {
    int rc = td_db_script(db, "%s", sweep_targets_sql);
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++)
        if (td_tables[id].role == TD_DICTIONARY) rc = sweep_dictionary(db, id);
    return rc;
}

int td_sweeper_finish(td_sweeper *sweeper) {
    const td_key *key = td_map_first(&sweeper->removed);
    for (; key && !sweeper->must_sweep; key = td_map_next(key)) {
        bool is_back;
        int rc = td_key_is_stored(sweeper->db, key, &is_back);
        if (rc != SQLITE_OK) return rc;
        sweeper->must_sweep = !is_back;
    }
    return sweeper->must_sweep ? sweep(sweeper->db) : SQLITE_OK;
}

void td_sweeper_free(td_sweeper *sweeper) {
    td_map_free(&sweeper->removed);
    td_map_free(&sweeper->stale_curves.first_steps);
}
