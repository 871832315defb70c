#include "loaders/store/rollup/changes.h"

#include "loaders/store/insert/bulk.h"
#include "loaders/store/rollup/changes.sql.h"

#include <stdlib.h>

enum { ROWS_IN_RUN = 1024 };

#define FIGURES "tensors", "norm", "max_norm", "with_nan", "with_inf", "at_max"

static const struct table {
    const char *last_sql, *find_sql, *update_sql, *delete_sql;
    td_bulk insert; /* its columns are in the order of bind_new_row */
} tables[TD_GROUPINGS] = {
    {last_step_sql,
     find_step_sql,
     update_step_sql,
     delete_step_sql,
     {"step_summary", .columns = {"metric_id", "step", "rank", FIGURES, "metric"}}},
    {last_layer_sql,
     find_layer_sql,
     update_layer_sql,
     delete_layer_sql,
     {"layer_summary", .columns = {"metric_id", "step", "layer", FIGURES, "metric"}}},
    {last_target_sql,
     find_target_sql,
     update_target_sql,
     delete_target_sql,
     {"target_summary", .columns = {"metric_id", "target_id", FIGURES, "metric", "target",
                                    "vpp_stage", "micro_step"}}},
};

typedef struct new_row {
    td_group key;
    const td_tally *tally;
    td_text metric, target;
    int64_t vpp_stage, micro_step;
} new_row;

typedef struct writing {
    td_db *db;
    td_grouping grouping;
    bool has_removed;
    int64_t last_major, last_step; /* see may_be_stored */
    td_map metrics;                /* their names by their ids */
    td_arena targets;              /* the names of the waiting rows */
    size_t waiting;
    new_row rows[ROWS_IN_RUN];
} writing;

static void bind_member(td_binder *binder, td_grouping grouping, td_group key) {
    if (grouping == TD_PER_LAYER)
        td_bind_text(binder, key.layer ? td_map_key(key.layer) : TD_NO_TEXT);
    else
        td_bind_int(binder, grouping == TD_PER_STEP ? key.rank : key.target);
}

static void bind_tally(td_binder *binder, const td_tally *tally) {
    td_bind_int(binder, tally->tensors);
    td_bind_double(binder, td_tally_norm(tally));
    td_bind_double(binder, td_tally_max_norm(tally));
    td_bind_int(binder, tally->with_nan);
    td_bind_int(binder, tally->with_inf);
    td_bind_int(binder, tally->at_max);
}

/* New rows */

static void bind_new_row(td_binder *binder, const void *context, size_t index) {
    const writing *run = context;
    const new_row *row = &run->rows[index];
    td_bind_int(binder, row->key.metric);
    if (run->grouping != TD_PER_TARGET) td_bind_int(binder, row->key.step);
    bind_member(binder, run->grouping, row->key);
    bind_tally(binder, row->tally);
    td_bind_text(binder, row->metric);
    if (run->grouping != TD_PER_TARGET) return;
    td_bind_text(binder, row->target);
    td_bind_int(binder, row->vpp_stage);
    td_bind_int(binder, row->micro_step);
}

static int insert_waiting(writing *run) {
    td_bulk bulk = tables[run->grouping].insert;
    bulk.bind = bind_new_row;
    bulk.rows = run;
    int rc = td_bulk_insert(run->db, &bulk, run->waiting);
    run->waiting = 0;
    td_arena_free(&run->targets);
    return rc;
}

/* SQLITE_OK with the query at its row, whose first column is kept in `arena` as `name`. */
static int find_name(td_db *db, const char *sql, int64_t id, sqlite3_stmt **row, td_arena *arena,
                     td_text *name) {
    int rc = td_db_query(db, sql, TD_TUPLE(td_int(id)), row);
    if (rc == SQLITE_DONE)
        return td_fail(db->err, SQLITE_CORRUPT, "a row of trend_data has no metric or no target");
    if (rc == SQLITE_ROW) rc = td_column_text(*row, 0, name);
    return rc != SQLITE_OK || td_arena_keep(arena, name) ? rc : SQLITE_NOMEM;
}

static int add_new_row(writing *run, td_group key, const td_tally *tally) {
    enum { VPP_STAGE = 1, MICRO_STEP };
    td_text *metric = td_map_put(&run->metrics, TD_KEY(key.metric), sizeof *metric);
    if (!metric) return SQLITE_NOMEM;
    sqlite3_stmt *found = NULL;
    int rc = SQLITE_OK;
    if (!metric->data)
        rc = find_name(run->db, name_metric_sql, key.metric, &found, &run->metrics.arena, metric);
    td_db_stop(found);

    new_row *row = &run->rows[run->waiting++];
    *row = (new_row){key, tally, .metric = *metric};
    if (rc == SQLITE_OK && run->grouping == TD_PER_TARGET) {
        rc = find_name(run->db, name_target_sql, key.target, &found, &run->targets, &row->target);
        if (rc == SQLITE_OK) row->vpp_stage = sqlite3_column_int64(found, VPP_STAGE);
        if (rc == SQLITE_OK) row->micro_step = sqlite3_column_int64(found, MICRO_STEP);
        td_db_stop(found);
    }
    return rc == SQLITE_OK && run->waiting == ROWS_IN_RUN ? insert_waiting(run) : rc;
}

/* Stored rows */

/* `tally` may be NULL. SQLITE_ROW, SQLITE_DONE or an error. */
static int run_for(writing *run, const char *sql, td_group key, const td_tally *tally,
                   sqlite3_stmt **row) {
    int rc = td_db_prepare(run->db, sql, row);
    if (rc != SQLITE_OK) return rc;
    td_binder binder = {.statement = *row};
    td_bind_int(&binder, key.metric);
    td_bind_int(&binder, key.step);
    bind_member(&binder, run->grouping, key);
    if (tally) bind_tally(&binder, tally);
    rc = td_db_check(run->db, binder.rc);
    return rc == SQLITE_OK ? td_db_next(run->db, *row) : rc;
}

static td_tally read_tally(sqlite3_stmt *row) {
    enum { TENSORS, NORM, MAX_NORM, WITH_NAN, WITH_INF, AT_MAX };
    td_tally stored = {.tensors = sqlite3_column_int64(row, TENSORS),
                       .with_nan = sqlite3_column_int64(row, WITH_NAN),
                       .with_inf = sqlite3_column_int64(row, WITH_INF),
                       .max_norm = sqlite3_column_double(row, MAX_NORM),
                       .at_max = sqlite3_column_int64(row, AT_MAX)};
    td_tally_set_norm(&stored, sqlite3_column_double(row, NORM));
    return stored;
}

/* Most new rows sort after the last stored one, and need no search. The tables begin with the rank
 * and step, the step, or the target. */
static bool may_be_stored(const writing *run, td_group key) {
    int64_t major = run->grouping == TD_PER_LAYER ? 0 : key.rank;
    return major < run->last_major || (major == run->last_major && key.step <= run->last_step);
}

static int find_last(writing *run) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(run->db, tables[run->grouping].last_sql, TD_EMPTY_TUPLE, &row);
    run->last_major = rc == SQLITE_ROW ? sqlite3_column_int64(row, 0) : INT64_MIN;
    run->last_step = rc == SQLITE_ROW ? sqlite3_column_int64(row, 1) : INT64_MIN;
    td_db_stop(row);
    return rc == SQLITE_ROW ? SQLITE_OK : td_done(rc);
}

static int apply(writing *run, const td_change *change) {
    const struct table *table = &tables[run->grouping];
    td_group key;
    memcpy(&key, td_map_key(change).data, sizeof key);
    sqlite3_stmt *row = NULL;
    int rc = may_be_stored(run, key) ? run_for(run, table->find_sql, key, NULL, &row) : SQLITE_DONE;
    if (rc == SQLITE_DONE && change->tally.tensors > 0)
        return add_new_row(run, key, &change->tally);
    if (rc != SQLITE_ROW) return td_done(rc);
    td_tally total = read_tally(row);
    td_db_stop(row);

    td_tally_add(&total, &change->tally);
    /* Nothing can be taken from a sum that has overflowed. */
    if (run->has_removed && !isfinite(total.squares)) total.at_max = 0;
    rc = total.tensors > 0 ? run_for(run, table->update_sql, key, &total, &row)
                           : run_for(run, table->delete_sql, key, NULL, &row);
    /* Under the host's PRAGMA count_changes, a write gives a row. */
    return rc == SQLITE_ROW ? td_db_finish(run->db, row) : td_done(rc);
}

int td_changes_apply(td_db *db, td_grouping grouping, const td_map *changes, bool has_removed) {
    if (changes->count == 0) return SQLITE_OK;
    writing *run = calloc(1, sizeof *run);
    if (!run) return SQLITE_NOMEM;
    run->db = db;
    run->grouping = grouping;
    run->has_removed = has_removed;
    int rc = find_last(run);
    for (const td_change *each = td_map_first(changes); each && rc == SQLITE_OK;
         each = td_map_next(each))
        rc = apply(run, each);
    if (rc == SQLITE_OK) rc = insert_waiting(run);
    td_arena_free(&run->targets);
    td_map_free(&run->metrics);
    free(run);
    return rc;
}
