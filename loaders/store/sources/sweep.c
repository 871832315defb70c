#include "loaders/store/sources/sweep.h"

#include "loaders/store/sources/sweep.sql.h"

#include <stdarg.h>

enum { MOST_BYTES = 8 << 20 };

static int delete_counted(td_sweeper *sweeper, td_table_id table, const char *sql,
                          td_tuple arguments) {
    int rc = td_db_execute(sweeper->db, sql, arguments);
    if (rc == SQLITE_OK) sweeper->removed[table] += sqlite3_changes64(sweeper->db->handle);
    return rc;
}

/* The condition is formatted as by sqlite3_mprintf. */
static int delete_where(td_sweeper *sweeper, td_table_id table, td_tuple arguments,
                        const char *format, ...) {
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendf(text, "DELETE FROM main.%s WHERE ", td_tables[table].name);
    va_list parts;
    va_start(parts, format);
    sqlite3_str_vappendf(text, format, parts);
    va_end(parts);
    char *sql = sqlite3_str_finish(text);
    int rc = sql ? delete_counted(sweeper, table, sql, arguments) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return rc;
}

/* A rank, step and metric */

/* These rows have no metric. A source that has them always loses a step with all its metrics. */
static int delete_step(td_sweeper *sweeper, td_table_id id, td_coverage_key covered) {
    const td_table_spec *table = &td_tables[id];
    if (!table->has_step && covered.step != TD_NO_STEP) return SQLITE_OK;
    td_tuple arguments =
        TD_TUPLE(td_int(covered.source), td_int(covered.rank), td_int(covered.step));
    int64_t removed_before = sweeper->removed[id];
    int rc = delete_where(sweeper, id, arguments, "source_id = ?1 AND rank = ?2%s",
                          table->has_step ? " AND step = ?3" : "");
    if (table->kind != TD_KIND_CURVE || sweeper->removed[id] == removed_before) return rc;
    return td_stale_curves_note(&sweeper->stale_curves, covered.rank, covered.step);
}

#define KEY_FIELDS(key)                                                                            \
    td_int((key).rank), td_int((key).step), td_int((key).metric), td_int((key).source)

static int delete_rows(td_sweeper *sweeper, td_coverage_key covered, td_range targets) {
    td_tuple rows = TD_TUPLE(KEY_FIELDS(covered), td_int(targets.first), td_int(targets.last));
    char *sql = sqlite3_mprintf("DELETE FROM %s", covered_rows_sql);
    int rc = sql ? td_unused_names_suspect(&sweeper->names, sweeper->db, covered_rows_sql, rows)
                 : SQLITE_NOMEM;
    if (rc == SQLITE_OK) rc = td_rollup_remove_stored(sweeper->rollup, covered_rows_sql, rows);
    if (rc == SQLITE_OK) rc = delete_counted(sweeper, TD_TABLE_TREND_DATA, sql, rows);
    sqlite3_free(sql);
    return rc;
}

static int note_target_ranges(td_sweeper *sweeper, td_coverage_key key) {
    enum { METRIC, SOURCE, FIRST, LAST };
    sqlite3_stmt *row = NULL;
    if (td_map_bytes(&sweeper->target_ranges) > MOST_BYTES) td_map_free(&sweeper->target_ranges);
    int rc = td_db_query(sweeper->db, list_target_ranges_sql, TD_TUPLE(KEY_FIELDS(key)), &row);
    while (rc == SQLITE_ROW) {
        key.metric = td_column_int(row, METRIC);
        key.source = td_column_int(row, SOURCE);
        td_range *targets = td_map_put(&sweeper->target_ranges, TD_KEY(key), sizeof *targets);
        if (targets) *targets = (td_range){td_column_int(row, FIRST), td_column_int(row, LAST)};
        rc = targets ? td_db_next(sweeper->db, row) : SQLITE_NOMEM;
    }
    td_db_stop(row);
    return td_done(rc);
}

/* A thousand files may be parts of one step, so it is scanned once for where each has its rows. If
 * that is out of date, some of the `count` rows are left, and it is scanned again. */
static int delete_rows_of_part(td_sweeper *sweeper, td_coverage_key covered, int64_t count) {
    const int64_t *removed = &sweeper->removed[TD_TABLE_TREND_DATA];
    int64_t removed_after = *removed + count;
    if (!td_map_put(&sweeper->vacated, TD_KEY(covered), 0)) return SQLITE_NOMEM;
    const td_range *targets = td_map_find(&sweeper->target_ranges, TD_KEY(covered));
    int rc = targets ? delete_rows(sweeper, covered, *targets) : SQLITE_OK;
    if (rc != SQLITE_OK || *removed == removed_after) return rc;

    rc = note_target_ranges(sweeper, covered);
    targets = td_map_find(&sweeper->target_ranges, TD_KEY(covered));
    return rc == SQLITE_OK && targets ? delete_rows(sweeper, covered, *targets) : rc;
}

static int delete_covered_rows(td_sweeper *sweeper, td_coverage_key covered) {
    enum { ROWS, IS_SHARED };
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(sweeper->db, describe_covered_sql, TD_TUPLE(KEY_FIELDS(covered)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    int64_t count = td_column_int(row, ROWS);
    bool is_shared = td_column_int(row, IS_SHARED) == 1;
    td_db_stop(row);
    if (is_shared) return delete_rows_of_part(sweeper, covered, count);
    return count == 0 ? SQLITE_OK : delete_rows(sweeper, covered, (td_range){0, INT64_MAX});
}

int td_sweeper_remove(td_sweeper *sweeper, td_coverage_key covered) {
    td_db *db = sweeper->db;
    td_tuple key = TD_TUPLE(KEY_FIELDS(covered));
    int rc = delete_covered_rows(sweeper, covered);
    if (rc == SQLITE_OK) rc = delete_counted(sweeper, TD_TABLE_COVERAGE, delete_coverage_sql, key);
    if (rc == SQLITE_OK) rc = td_db_execute(db, delete_rank_step_sql, key);
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++)
        if (td_tables[id].role == TD_BY_STEP) rc = delete_step(sweeper, id, covered);
    return rc;
}

/* The source is ?1 of the condition, and `step` is ?2. */
static int remove_covered(td_sweeper *sweeper, int64_t source, const char *condition,
                          int64_t step) {
    sqlite3_stmt *row = NULL;
    char *sql = sqlite3_mprintf("%s %s", list_covered_sql, condition);
    int rc = sql ? td_db_query(sweeper->db, sql, TD_TUPLE(td_int(source), td_int(step)), &row)
                 : SQLITE_NOMEM;
    while (rc == SQLITE_ROW) {
        rc = td_sweeper_remove(sweeper,
                               (td_coverage_key){td_column_int(row, 0), td_column_int(row, 1),
                                                 td_column_int(row, 2), source});
        if (rc == SQLITE_OK) rc = td_db_next(sweeper->db, row);
    }
    td_db_stop(row);
    sqlite3_free(sql);
    return td_done(rc);
}

/* Profiles */

/* `profile` has its source and the ids of its first and last event. */
static int delete_profile(td_sweeper *sweeper, td_tuple profile) {
    int rc = SQLITE_OK;
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++) {
        const char *event = td_event_column(&td_tables[id]);
        if (event)
            rc = delete_where(sweeper, id, profile, "%s BETWEEN ?2 AND ?3", event);
        else if (td_tables[id].role == TD_BY_PROFILE)
            rc = delete_where(sweeper, id, profile, "source_id = ?1");
    }
    return rc;
}

static int delete_part_of_table(td_sweeper *sweeper, td_table_id id, td_tuple profile,
                                const char *condition) {
    const td_table_spec *table = &td_tables[id];
    const char *event = td_event_column(table);
    if (event)
        return delete_where(
            sweeper, id, profile,
            "%s IN (SELECT id FROM main.profile_events WHERE id BETWEEN ?2 AND ?3 AND %s)", event,
            condition);
    if (table->role != TD_BY_PROFILE || !table->has_step || (table->flags & TD_UNCLAIMED))
        return SQLITE_OK;
    return delete_where(sweeper, id, profile, "source_id = ?1 AND %s", condition);
}

/* The events go last, since other rows are found by them. */
static int delete_part_of_profile(td_sweeper *sweeper, td_tuple profile, const char *condition) {
    int rc = SQLITE_OK;
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++)
        if (id != TD_TABLE_EVENTS) rc = delete_part_of_table(sweeper, id, profile, condition);
    return rc == SQLITE_OK ? delete_part_of_table(sweeper, TD_TABLE_EVENTS, profile, condition)
                           : rc;
}

/* Without a condition, all of it goes. */
static int remove_profile(td_sweeper *sweeper, int64_t source, const char *condition) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(sweeper->db, find_profile_sql, TD_TUPLE(td_int(source)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    td_tuple profile =
        TD_TUPLE(td_int(source), td_int(td_column_int(row, 0)), td_int(td_column_int(row, 1)));
    td_db_stop(row);
    return condition ? delete_part_of_profile(sweeper, profile, condition)
                     : delete_profile(sweeper, profile);
}

/* Sources */

/* Notes the ranks whose derived rows the source has a part in. A launch may have voided steps that
 * it never reached, so all curves of its rank are derived again. */
static int note_stale_ranks(td_sweeper *sweeper, int64_t source) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_select_ids(sweeper->db, list_profiled_ranks_sql, TD_TUPLE(td_int(source)),
                              &sweeper->profiled_ranks);
    if (rc == SQLITE_OK)
        rc = td_db_query(sweeper->db, list_launched_ranks_sql, TD_TUPLE(td_int(source)), &row);
    while (rc == SQLITE_ROW) {
        rc =
            td_stale_curves_note(&sweeper->stale_curves, td_column_int(row, 0), TD_ALL_CURVE_STEPS);
        if (rc == SQLITE_OK) rc = td_db_next(sweeper->db, row);
    }
    td_db_stop(row);
    return td_done(rc);
}

static int delete_by_source(td_sweeper *sweeper, td_table_id table, int64_t source) {
    return delete_where(sweeper, table, TD_TUPLE(td_int(source)), "source_id = ?1");
}

int td_sweeper_remove_source(td_sweeper *sweeper, int64_t source) {
    int rc = note_stale_ranks(sweeper, source);
    if (rc == SQLITE_OK) rc = remove_covered(sweeper, source, "true", TD_NO_INT);
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++)
        if (td_tables[id].role == TD_BY_SOURCE) rc = delete_by_source(sweeper, id, source);
    return rc == SQLITE_OK ? remove_profile(sweeper, source, NULL) : rc;
}

/* Rows that belong to a file and to no step go only with their whole rank. */
static int delete_part_by_source(td_sweeper *sweeper, int64_t source, const td_scope *part,
                                 const char *condition) {
    td_tuple own = TD_TUPLE(td_int(source));
    int rc = delete_by_source(sweeper, TD_TABLE_RESUME_POINTS, source);
    for (td_table_id id = TD_FIRST_TABLE; rc == SQLITE_OK && id < TD_TABLE_COUNT; id++) {
        const td_table_spec *table = &td_tables[id];
        if (table->role == TD_BY_SOURCE && table->has_rank &&
            (table->has_step || part->steps.count == 0))
            rc = delete_where(sweeper, id, own, "source_id = ?1 AND %s", condition);
    }
    if (rc == SQLITE_OK) rc = td_db_execute(sweeper->db, delete_empty_series_sql, own);
    return rc == SQLITE_OK ? td_db_execute(sweeper->db, delete_empty_launches_sql, own) : rc;
}

int td_sweeper_remove_part(td_sweeper *sweeper, int64_t source, const td_scope *part) {
    td_buffer condition = {0};
    td_scope_add_condition(part, &condition);
    int rc = td_buffer_string(&condition) ? note_stale_ranks(sweeper, source) : SQLITE_NOMEM;
    if (rc == SQLITE_OK) rc = remove_covered(sweeper, source, condition.data, TD_NO_INT);
    if (rc == SQLITE_OK) rc = delete_part_by_source(sweeper, source, part, condition.data);
    if (rc == SQLITE_OK) rc = remove_profile(sweeper, source, condition.data);
    td_buffer_free(&condition);
    return rc;
}

int td_sweeper_resume_source(td_sweeper *sweeper, int64_t source, int64_t reread_step) {
    int rc = delete_by_source(sweeper, TD_TABLE_RESUME_POINTS, source);
    if (rc != SQLITE_OK || reread_step == TD_NO_INT) return rc;
    return remove_covered(sweeper, source, "step = ?2", reread_step);
}

int td_sweeper_finish(td_sweeper *sweeper) {
    if (sweeper->removed[TD_TABLE_COVERAGE] == 0 && !sweeper->names.are_all_suspect)
        return SQLITE_OK;
    int64_t removed = sweeper->removed[TD_TABLE_TREND_DATA] + sweeper->removed[TD_TABLE_EVENTS];
    return td_unused_names_delete(&sweeper->names, sweeper->db, removed);
}

void td_sweeper_free(td_sweeper *sweeper) {
    td_map_free(&sweeper->names.suspects);
    td_map_free(&sweeper->stale_curves.first_steps);
    td_map_free(&sweeper->profiled_ranks);
    td_map_free(&sweeper->vacated);
    td_map_free(&sweeper->target_ranges);
}
