#include "loaders/store/rollup/rollup.h"

#include "loaders/store/insert/bulk.h"
#include "loaders/store/rollup/rollup.sql.h"

enum { MOST_BYTES = 16 << 20 };

/* What a table groups by. The members that it does not are 0. */
typedef struct group {
    int64_t metric, step;
    union {
        int64_t rank, target;
        const void *layer; /* an entry of `layers`, or NULL */
    };
} group;

typedef struct td_change {
    td_tally tally;
    int64_t item;      /* of a target's latest row, */
    const void *layer; /* and its layer */
} change;

static const struct table {
    const char *any_sql, *find_sql, *insert_sql, *update_sql, *delete_sql;
} tables[TD_GROUPINGS] = {
    {any_step_sql, find_step_sql, insert_step_sql, update_step_sql, delete_step_sql},
    {any_layer_sql, find_layer_sql, insert_layer_sql, update_layer_sql, delete_layer_sql},
    {any_target_sql, find_target_sql, insert_target_sql, update_target_sql, delete_target_sql},
};

/* Writing */

static int bind_group(td_db *db, const char *sql, td_grouping grouping, const change *of,
                      td_binder *binder) {
    group key;
    memcpy(&key, td_map_key(of).data, sizeof key);
    *binder = (td_binder){0};
    int rc = td_db_prepare(db, sql, &binder->statement);
    if (rc != SQLITE_OK) return rc;
    td_bind_int(binder, key.metric);
    td_bind_int(binder, key.step);
    if (grouping == TD_PER_LAYER)
        td_bind_text(binder, key.layer ? td_map_key(key.layer) : TD_NO_TEXT);
    else
        td_bind_int(binder, grouping == TD_PER_STEP ? key.rank : key.target);
    return td_db_check(db, binder->rc);
}

/* Leaves `stored` as it is if there is no such row. */
static int read_stored(td_db *db, td_grouping grouping, const change *of, td_tally *stored) {
    enum { TENSORS, NORM, MAX_NORM, WITH_NAN, WITH_INF, AT_MAX };
    td_binder binder;
    int rc = bind_group(db, tables[grouping].find_sql, grouping, of, &binder);
    sqlite3_stmt *row = binder.statement;
    if (rc == SQLITE_OK) rc = td_db_next(db, row);
    if (rc != SQLITE_ROW) return td_done(rc);
    *stored = (td_tally){.tensors = sqlite3_column_int64(row, TENSORS),
                         .with_nan = sqlite3_column_int64(row, WITH_NAN),
                         .with_inf = sqlite3_column_int64(row, WITH_INF),
                         .max_norm = sqlite3_column_double(row, MAX_NORM),
                         .at_max = sqlite3_column_int64(row, AT_MAX)};
    td_tally_set_norm(stored, sqlite3_column_double(row, NORM));
    td_db_stop(row);
    return SQLITE_OK;
}

static void bind_tally(td_binder *binder, const td_tally *tally) {
    td_bind_int(binder, tally->tensors);
    td_bind_double(binder, td_tally_norm(tally));
    td_bind_double(binder, td_tally_max_norm(tally));
    td_bind_int(binder, tally->with_nan);
    td_bind_int(binder, tally->with_inf);
    td_bind_int(binder, tally->at_max);
}

static int apply(td_rollup *rollup, td_grouping grouping, const change *own, bool may_be_stored) {
    const struct table *table = &tables[grouping];
    td_db *db = rollup->db;
    td_tally total = {0};
    int rc = may_be_stored ? read_stored(db, grouping, own, &total) : SQLITE_OK;
    const char *sql = total.tensors > 0 ? table->update_sql : table->insert_sql;
    td_tally_add(&total, &own->tally);
    /* Nothing can be taken from a sum that has overflowed. */
    if (rollup->has_removed && !isfinite(total.squares)) total.at_max = 0;

    td_binder binder;
    bool has_rows = total.tensors > 0;
    if (rc == SQLITE_OK)
        rc = bind_group(db, has_rows ? sql : table->delete_sql, grouping, own, &binder);
    if (rc != SQLITE_OK) return rc;
    if (has_rows) bind_tally(&binder, &total);
    rc = td_db_check(db, binder.rc);
    return rc == SQLITE_OK ? td_db_finish(db, binder.statement) : rc;
}

static int apply_all(td_rollup *rollup, td_grouping grouping) {
    const td_changes *changes = &rollup->tables[grouping];
    if (changes->is_paused || changes->by_key.count == 0) return SQLITE_OK;
    int64_t has_any = 0;
    int rc = td_db_select_int(rollup->db, tables[grouping].any_sql, TD_EMPTY_TUPLE, &has_any);
    for (const change *each = td_map_first(&changes->by_key); each && rc == SQLITE_OK;
         each = td_map_next(each))
        rc = apply(rollup, grouping, each, has_any);
    return rc;
}

int td_rollup_flush(td_rollup *rollup) {
    int rc = SQLITE_OK;
    for (td_grouping grouping = 0; rc == SQLITE_OK && grouping < TD_GROUPINGS; grouping++)
        rc = apply_all(rollup, grouping);
    td_rollup_free(rollup);
    return rc;
}

void td_rollup_free(td_rollup *rollup) {
    for (td_grouping grouping = 0; grouping < TD_GROUPINGS; grouping++) {
        td_map_free(&rollup->tables[grouping].by_key);
        rollup->tables[grouping].latest = NULL;
    }
    td_map_free(&rollup->layers);
}

/* Counting */

static bool is_for(const change *own, const group *key) {
    return own && memcmp(td_map_key(own).data, key, sizeof *key) == 0;
}

/* Rows come in much the same order in every step, so most need no hashing. */
static inline change *find_change(td_changes *changes, group key) {
    if (is_for(changes->latest, &key)) return changes->latest;
    change *next = changes->latest ? td_map_next(changes->latest) : NULL;
    if (!is_for(next, &key)) next = td_map_put(&changes->by_key, TD_KEY(key), sizeof *next);
    return changes->latest = next;
}

static int look_up_layer(td_rollup *rollup, change *target, int64_t item) {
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
    change *target =
        find_change(&changes[TD_PER_TARGET], (group){row->metric, .target = row->target});
    if (!target) return SQLITE_NOMEM;
    int rc = target->item == row->item ? SQLITE_OK : look_up_layer(rollup, target, row->item);
    if (rc != SQLITE_OK) return rc;
    change *layer = find_change(&changes[TD_PER_LAYER],
                                (group){row->metric, row->step, .layer = target->layer});
    change *step =
        find_change(&changes[TD_PER_STEP], (group){row->metric, row->step, .rank = row->rank});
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
