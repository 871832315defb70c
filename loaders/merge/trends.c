#include "loaders/merge/trends.h"

#include "loaders/merge/copy.h"
#include "loaders/merge/shard.h"
#include "loaders/merge/trends.sql.h"

#include <stdlib.h>

enum { MOST_TAGGED_BYTES = 12 << 20 };

typedef struct merging {
    td_ids *ids;
    td_db *db;
    td_map *tagged;
    const void *latest; /* the entry of `tagged` for the row before */
    bool is_all_taken;  /* every row of the shard is copied */
    bool needs_tags;
} merging;

#define KEY_TUPLE(key)                                                                             \
    TD_TUPLE(td_int((key)->rank), td_int((key)->step), td_int((key)->target), td_int((key)->metric))

/* Targets are added in the shard's order, not in that of its rows, because their ids and
 * monitor_order tell the order of execution. */
static int copy_targets(merging *merge) {
    td_ids *ids = merge->ids;
    int64_t is_all = 0;
    int rc = td_db_select_int(ids->shard, is_all_taken_sql, TD_EMPTY_TUPLE, &is_all);
    merge->is_all_taken = is_all;
    if (rc == SQLITE_OK && !is_all) {
        char *rows = sqlite3_mprintf(taken_trends_sql, "trend_data");
        const char *note =
            "INSERT OR IGNORE INTO temp.used SELECT r.target_id, r.metric_id FROM %s";
        rc = rows ? td_db_script(ids->shard, note, rows) : SQLITE_NOMEM;
        sqlite3_free(rows);
    }
    if (rc == SQLITE_OK)
        rc = td_ids_import(ids, TD_TABLE_TARGETS, used_targets_sql, TD_TUPLE(td_int(is_all)));

    td_copy order = {.table = TD_TABLE_MONITOR_ORDER,
                     .from = is_all ? whole_order_sql : used_order_sql,
                     .left_out = {(const char *[]){"position"}, .count = 1},
                     .first_wins = true};
    return rc == SQLITE_OK ? td_copy_rows(ids, &order) : rc;
}

/* Most shards have the same targets, and then their tags need not be read. Every step has its rows
 * in much the same order, so the next entry is a good guess. */
static int note_if_untagged(void *context, const td_key *theirs, td_key *ours) {
    (void)theirs;
    merging *merge = context;
    int64_t pair[] = {ours->target, ours->metric};
    const void *guess = merge->latest ? td_map_next(merge->latest) : NULL;
    bool is_right = guess && td_text_equal(td_map_key(guess), TD_KEY(pair));
    merge->latest = is_right ? guess : td_map_find(merge->tagged, TD_KEY(pair));
    if (merge->latest) return SQLITE_OK;

    merge->needs_tags = true;
    if (td_map_bytes(merge->tagged) > MOST_TAGGED_BYTES) td_map_free(merge->tagged);
    return td_map_put(merge->tagged, TD_KEY(pair), 0) ? SQLITE_OK : SQLITE_NOMEM;
}

static int copy_tags(merging *merge) {
    td_copy copy = {.table = TD_TABLE_TAG_MAPPING,
                    .from = merge->is_all_taken ? whole_tagging_sql : used_tagging_sql,
                    .first_wins = true};
    return merge->needs_tags ? td_copy_rows(merge->ids, &copy) : SQLITE_OK;
}

/* Gives `ours` the next micro-step of `target` that is unused in its step. */
static int take_next_micro_step(merging *merge, td_field *target, td_key *ours) {
    enum { MICRO_STEP = 2 };
    td_key first = *ours;
    int rc = SQLITE_OK;
    for (bool is_used = true; rc == SQLITE_OK && is_used;) {
        target[MICRO_STEP].integer++;
        rc =
            td_ids_look_up(merge->ids, &merge->ids->writer->targets.targets, target, &ours->target);
        if (rc == SQLITE_OK) rc = td_key_is_stored(merge->db, ours, &is_used);
    }
    td_tuple arguments = TD_TUPLE(td_int(first.target), td_int(first.metric), td_int(ours->target));
    if (rc == SQLITE_OK) rc = td_db_execute(merge->db, copy_order_sql, arguments);
    return rc == SQLITE_OK ? td_db_execute(merge->db, copy_tags_sql, arguments) : rc;
}

/* Moves a row whose key another file has. One that is stored already keeps its key, and is dropped.
 */
static int move_if_displaced(void *context, const td_key *theirs, td_key *ours) {
    enum { SOURCE = 3 };
    merging *merge = context;
    sqlite3_stmt *row = NULL;
    td_field fields[SOURCE + 1];
    int64_t holder = TD_NO_INT;
    int rc = td_db_query(merge->ids->shard, describe_row_sql, KEY_TUPLE(theirs), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_fields(row, 0, fields, TD_COUNT(fields));
    if (rc == SQLITE_OK)
        rc = td_db_select_int(merge->db, find_holder_sql, KEY_TUPLE(ours), &holder);
    if (rc == SQLITE_OK && holder != fields[SOURCE].integer)
        rc = take_next_micro_step(merge, fields, ours);
    td_db_stop(row);
    return rc;
}

#define WATCHED_COLUMNS TD_KEY_COLUMNS, "item_id", "norm", "has_nan", "has_inf", "seq", "source_id"

static int note_inserted(void *context, const int64_t *row, bool may_be_dropped) {
    enum { RANK, STEP, TARGET, METRIC, ITEM, NORM, HAS_NAN, HAS_INF, SEQ, SOURCE };
    merging *merge = context;
    td_writer *writer = merge->ids->writer;
    td_rollup_row counted = {
        .rank = row[RANK],
        .step = row[STEP],
        .target = row[TARGET],
        .metric = row[METRIC],
        .item = row[ITEM],
        .norm = row[NORM] == TD_NO_INT ? NAN : td_real_of(row[NORM]),
        .has_nan = row[HAS_NAN] > 0,
        .has_inf = row[HAS_INF] > 0,
    };
    int64_t holder = row[SOURCE];
    int rc = SQLITE_OK;
    if (may_be_dropped)
        rc = td_db_select_int(merge->db, find_holder_sql, KEY_TUPLE(&counted), &holder);
    if (rc != SQLITE_OK || holder != row[SOURCE]) return rc;
    rc = td_rollup_add(&writer->rollup, &counted);
    if (rc != SQLITE_OK || row[SEQ] == TD_NO_INT) return rc;
    return td_spans_cover(&writer->spans, TD_TARGETS_OF_ITEM, row[ITEM], row[TARGET]);
}

/* Most of the columns are empty, and reading them would take longer than inserting the rest. */
static int list_absent_statistics(td_db *shard, td_strings *names) {
    td_statistic_set present = 0;
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(shard, taken_statistics_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(shard, row))
        present |= (td_statistic_set)sqlite3_column_int64(row, 0);
    rc = td_done(rc);
    for (td_statistic each = 0; rc == SQLITE_OK && each < TD_STATISTICS; each++)
        if (!(present & TD_BIT(each))) rc = td_strings_add(names, td_statistic_name(each));
    return rc;
}

/* Files that share a step may use the same key. As in a load, such rows get their keys last, so
 * that none takes the key that another came with. */
static int copy_rows(merging *merge, td_copy *copy) {
    int rc = td_copy_rows(merge->ids, copy);
    if (rc == SQLITE_OK) rc = copy_tags(merge);
    if (rc != SQLITE_OK || !copy->has_dropped) return rc;
    copy->visit = move_if_displaced;
    copy->is_stepwise = true;
    return td_copy_rows(merge->ids, copy);
}

int td_merge_trends(td_ids *ids, td_map *tagged) {
    merging merge = {.ids = ids, .db = ids->writer->db, .tagged = tagged};
    td_copy copy = {.table = TD_TABLE_TREND_DATA,
                    .from = taken_trends_sql,
                    .first_wins = true,
                    .visit = note_if_untagged,
                    .see = note_inserted,
                    .watched = {WATCHED_COLUMNS},
                    .context = &merge};
    int rc = copy_targets(&merge);
    if (rc == SQLITE_OK) rc = list_absent_statistics(ids->shard, &copy.left_out);
    if (rc == SQLITE_OK) rc = copy_rows(&merge, &copy);
    free(copy.left_out.items);
    return rc;
}
