#include "loaders/store/sources/names.h"

#include "loaders/store/sources/names.sql.h"
#include "schema/registry.h"

enum {
    MOST_BYTES = 8 << 20,
    /* Scanning so many rows takes about as long as writing one. */
    SCANNED_PER_WRITTEN = 32,
};

typedef struct suspect {
    int64_t target, metric;
} suspect;

int td_unused_names_suspect(td_unused_names *names, td_db *db, const char *from,
                            td_tuple arguments) {
    if (names->are_all_suspect) return SQLITE_OK;
    sqlite3_stmt *row = NULL;
    char *sql = sqlite3_mprintf("SELECT target_id, metric_id FROM %s", from);
    int rc = sql ? td_db_query(db, sql, arguments, &row) : SQLITE_NOMEM;
    while (rc == SQLITE_ROW) {
        suspect pair = {td_column_int(row, 0), td_column_int(row, 1)};
        rc = td_map_put(&names->suspects, TD_KEY(pair), 0) ? td_db_next(db, row) : SQLITE_NOMEM;
    }
    td_db_stop(row);
    sqlite3_free(sql);
    names->are_all_suspect = td_map_bytes(&names->suspects) > MOST_BYTES;
    return td_done(rc);
}

static int delete_targets(td_db *db, int64_t first, int64_t last) {
    const char *const statements[] = {untag_targets_sql, unorder_targets_sql, delete_targets_sql};
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(statements); i++)
        rc = td_db_execute(db, statements[i], TD_TUPLE(td_int(first), td_int(last)));
    return rc;
}

static int delete_suspects(const td_unused_names *names, td_db *db) {
    if (names->are_all_suspect) return delete_targets(db, 0, INT64_MAX);
    int rc = SQLITE_OK;
    for (const void *each = td_map_first(&names->suspects); each && rc == SQLITE_OK;
         each = td_map_next(each)) {
        suspect pair;
        int64_t is_used;
        memcpy(&pair, td_map_key(each).data, sizeof pair);
        rc = td_db_select_int(db, is_target_used_sql,
                              TD_TUPLE(td_int(pair.target), td_int(pair.metric)), &is_used);
        if (rc == SQLITE_OK && is_used != 1) rc = delete_targets(db, pair.target, pair.target);
    }
    return rc;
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

static int sweep_dictionaries(td_db *db) {
    int rc = SQLITE_OK;
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++)
        if (td_tables[id].role == TD_DICTIONARY) rc = sweep_dictionary(db, id);
    return rc;
}

int td_unused_names_delete(const td_unused_names *names, td_db *db, int64_t removed) {
    int64_t changes_before = sqlite3_total_changes64(db->handle);
    int rc = delete_suspects(names, db);
    bool is_target_gone = sqlite3_total_changes64(db->handle) > changes_before;
    if (rc == SQLITE_OK && is_target_gone) rc = td_db_execute(db, delete_tags_sql, TD_EMPTY_TUPLE);
    if (rc == SQLITE_OK) rc = td_db_execute(db, delete_metrics_sql, TD_EMPTY_TUPLE);
    if (rc != SQLITE_OK) return rc;

    bool is_metric_gone = sqlite3_changes(db->handle) > 0;
    if (is_metric_gone || (is_target_gone && names->is_thorough)) return sweep_dictionaries(db);
    if (!is_target_gone && !names->is_thorough) return SQLITE_OK;
    int64_t size = 0;
    rc = td_db_select_int(db, count_rows_and_events_sql, TD_EMPTY_TUPLE, &size);
    return rc == SQLITE_OK && size <= SCANNED_PER_WRITTEN * removed ? sweep_dictionaries(db) : rc;
}
