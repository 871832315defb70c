#include "loaders/store/rollup/recount.h"

#include "loaders/store/rollup/recount.sql.h"

/* A part of a table that is counted again in one go, and the rows of trend_data behind it. */
typedef struct part {
    td_grouping grouping;
    const char *find_stale_sql, *clear_sql, *rows_sql;
} part;

static const part parts[] = {
    {TD_PER_STEP, stale_rank_step_sql, clear_rank_step_sql, rows_of_rank_step_sql},
    {TD_PER_LAYER, stale_step_sql, clear_step_sql, rows_of_step_sql},
    {TD_PER_TARGET, many_stale_targets_sql, clear_targets_sql, all_rows_sql},
    {TD_PER_TARGET, stale_target_sql, clear_target_sql, rows_of_target_sql},
};

/* SQLITE_DONE if none is stale. */
static int recount_next(td_rollup *rollup, const part *kind) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(rollup->db, kind->find_stale_sql, TD_EMPTY_TUPLE, &row);
    if (rc != SQLITE_ROW) return rc;
    td_tuple key = TD_TUPLE(td_int(td_column_int(row, 0)), td_int(td_column_int(row, 1)));
    td_db_stop(row);
    rc = td_db_execute(rollup->db, kind->clear_sql, key);
    return rc == SQLITE_OK ? td_rollup_add_stored(rollup, kind->rows_sql, key) : rc;
}

static int recount_stale(td_db *db, const part *kind) {
    td_rollup rollup = {.db = db};
    for (td_grouping grouping = 0; grouping < TD_GROUPINGS; grouping++)
        rollup.tables[grouping].is_paused = grouping != kind->grouping;
    int rc;
    do {
        rc = recount_next(&rollup, kind);
    } while (rc == SQLITE_OK);
    if (rc == SQLITE_DONE) rc = td_rollup_flush(&rollup);
    td_rollup_free(&rollup);
    return rc;
}

int td_rollup_finish(td_rollup *rollup) {
    if (rollup->must_rebuild) return td_rollup_rebuild(rollup->db);
    int rc = td_rollup_flush(rollup);
    for (size_t i = 0; rc == SQLITE_OK && rollup->has_removed && i < TD_COUNT(parts); i++)
        rc = recount_stale(rollup->db, &parts[i]);
    return rc;
}

int td_rollup_rebuild(td_db *db) {
    td_rollup rollup = {.db = db};
    int rc = td_db_script(db, "%s", clear_all_sql);
    if (rc == SQLITE_OK) rc = td_rollup_add_stored(&rollup, all_rows_sql, TD_EMPTY_TUPLE);
    if (rc == SQLITE_OK) rc = td_rollup_flush(&rollup);
    td_rollup_free(&rollup);
    return rc;
}
