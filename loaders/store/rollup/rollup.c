#include "loaders/store/rollup/rollup.h"

#include "loaders/store/rollup/rollup.sql.h"

enum { MOST_BYTES = 16 << 20 };

int td_rollup_flush(td_rollup *rollup) {
    int rc = SQLITE_OK;
    for (td_grouping grouping = 0; rc == SQLITE_OK && grouping < TD_GROUPINGS; grouping++)
        if (!rollup->tables[grouping].is_paused)
            rc = td_changes_apply(rollup->db, grouping, &rollup->tables[grouping].by_key,
                                  rollup->has_removed);
    td_rollup_free(rollup);
    return rc;
}

void td_rollup_free(td_rollup *rollup) {
    for (td_grouping grouping = 0; grouping < TD_GROUPINGS; grouping++) {
        td_map_free(&rollup->tables[grouping].by_key);
        rollup->tables[grouping].latest = NULL;
        memset(rollup->tables[grouping].of_metric, 0, sizeof rollup->tables[grouping].of_metric);
    }
    td_map_free(&rollup->layers);
}

static bool is_for(const td_change *own, const td_group *key) {
    return own && memcmp(td_map_key(own).data, key, sizeof *key) == 0;
}

/* Rows come in much the same order in every step, so most need no hashing. */
static inline td_change *find_change(td_changes *changes, td_group key) {
    if (is_for(changes->latest, &key)) return changes->latest;
    td_change *next = changes->latest ? td_map_next(changes->latest) : NULL;
    if (!is_for(next, &key)) next = td_map_put(&changes->by_key, TD_KEY(key), sizeof *next);
    return changes->latest = next;
}

/* The metrics of a target take turns, so each remembers its own layer and step. */
static inline td_change *find_change_of_metric(td_changes *changes, td_group key) {
    td_change **latest = &changes->of_metric[(size_t)key.metric % TD_COUNT(changes->of_metric)];
    if (!is_for(*latest, &key)) *latest = find_change(changes, key);
    return *latest;
}

static int look_up_layer(td_rollup *rollup, td_change *target, int64_t item) {
    sqlite3_stmt *row = NULL;
    td_text name;
    target->item = item;
    target->layer = NULL;
    int rc = td_db_query(rollup->db, layer_of_item_sql, TD_TUPLE(td_int(item)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    if (td_column_text(row, 0, &name) == SQLITE_OK)
        target->layer = td_map_put(&rollup->layers, name, 0);
    td_db_stop(row);
    return target->layer ? SQLITE_OK : SQLITE_NOMEM;
}

static bool is_full(const td_rollup *rollup) {
    size_t bytes = td_map_bytes(&rollup->layers);
    for (td_grouping grouping = 0; grouping < TD_GROUPINGS; grouping++)
        bytes += td_map_bytes(&rollup->tables[grouping].by_key);
    return bytes > MOST_BYTES;
}

/* `sign` is 1 for a row that is added, and -1 for one that is taken away. */
static int count(td_rollup *rollup, const td_rollup_row *row, int64_t sign) {
    enum { ROWS_BETWEEN_CHECKS = 1024 };
    if (rollup->must_rebuild) return SQLITE_OK;
    td_changes *changes = rollup->tables;
    td_change *target =
        find_change(&changes[TD_PER_TARGET], (td_group){row->metric, .target = row->target});
    if (!target) return SQLITE_NOMEM;
    int rc = target->item == row->item ? SQLITE_OK : look_up_layer(rollup, target, row->item);
    if (rc != SQLITE_OK) return rc;
    td_change *layer = find_change_of_metric(
        &changes[TD_PER_LAYER], (td_group){row->metric, row->step, .layer = target->layer});
    td_change *step = find_change_of_metric(&changes[TD_PER_STEP],
                                            (td_group){row->metric, row->step, .rank = row->rank});
    if (!layer || !step) return SQLITE_NOMEM;

    td_tally one = {sign, .with_nan = sign * row->has_nan, .with_inf = sign * row->has_inf};
    if (!isnan(row->norm)) {
        one.max_norm = fabs(row->norm);
        one.at_max = sign;
        one.squares = (double)sign;
    }
    td_tally_add(&target->tally, &one);
    td_tally_add(&layer->tally, &one);
    td_tally_add(&step->tally, &one);
    rollup->has_removed |= sign < 0;
    bool must_flush = ++rollup->rows % ROWS_BETWEEN_CHECKS == 0 && is_full(rollup);
    return must_flush ? td_rollup_flush(rollup) : SQLITE_OK;
}

int td_rollup_add(td_rollup *rollup, const td_rollup_row *row) {
    return count(rollup, row, 1);
}

static td_rollup_row read_row(sqlite3_stmt *row) {
    enum { RANK, STEP, TARGET, METRIC, ITEM, NORM, HAS_NAN, HAS_INF };
    bool has_norm = sqlite3_column_type(row, NORM) != SQLITE_NULL;
    return (td_rollup_row){.rank = sqlite3_column_int64(row, RANK),
                           .step = sqlite3_column_int64(row, STEP),
                           .target = sqlite3_column_int64(row, TARGET),
                           .metric = sqlite3_column_int64(row, METRIC),
                           .item = td_column_int(row, ITEM),
                           .norm = has_norm ? sqlite3_column_double(row, NORM) : NAN,
                           .has_nan = sqlite3_column_int(row, HAS_NAN),
                           .has_inf = sqlite3_column_int(row, HAS_INF)};
}

static int count_stored(td_rollup *rollup, const char *from, td_tuple arguments, int64_t sign) {
    sqlite3_stmt *row = NULL;
    char *sql = sqlite3_mprintf("%sFROM %s", select_counted_sql, from);
    int rc = sql ? td_db_query(rollup->db, sql, arguments, &row) : SQLITE_NOMEM;
    sqlite3_free(sql);
    while (rc == SQLITE_ROW) {
        td_rollup_row read = read_row(row);
        rc = count(rollup, &read, sign);
        if (rc == SQLITE_OK) rc = td_db_next(rollup->db, row);
    }
    td_db_stop(row);
    return td_done(rc);
}

int td_rollup_add_stored(td_rollup *rollup, const char *from, td_tuple arguments) {
    return count_stored(rollup, from, arguments, 1);
}

int td_rollup_remove_stored(td_rollup *rollup, const char *from, td_tuple arguments) {
    return count_stored(rollup, from, arguments, -1);
}
