#include "loaders/store/reading.h"

#include "loaders/store/reading.sql.h"
#include "loaders/store/schema.h"
#include "schema/registry.h"

enum { NAME, SOURCE, HAS_RANK_AND_STEP }; /* the columns of list_sources_sql */

void td_scope_free(td_scope *scope) {
    td_ranges_free(&scope->ranks);
    td_ranges_free(&scope->steps);
}

/* The terms are nested in halves, because SQLite limits the depth of an expression. */
static void add_ranges(td_buffer *sql, const char *column, const td_range *ranges, size_t count) {
    if (count == 1) {
        td_buffer_add_string(sql, column);
        td_buffer_add_string(sql, " BETWEEN ");
        td_buffer_add_int(sql, ranges->first);
        td_buffer_add_string(sql, " AND ");
        td_buffer_add_int(sql, ranges->last);
        return;
    }
    size_t half = count / 2;
    td_buffer_add_char(sql, '(');
    add_ranges(sql, column, ranges, half);
    td_buffer_add_string(sql, " OR ");
    add_ranges(sql, column, ranges + half, count - half);
    td_buffer_add_char(sql, ')');
}

static bool is_narrowed(const td_scope *scope) {
    return scope->ranks.count > 0 || scope->steps.count > 0;
}

void td_scope_add_condition(const td_scope *scope, td_buffer *sql) {
    const td_ranges *ranks = &scope->ranks, *steps = &scope->steps;
    if (!is_narrowed(scope)) td_buffer_add_string(sql, "true");
    if (ranks->count > 0) add_ranges(sql, "rank", ranks->items, ranks->count);
    if (ranks->count > 0 && steps->count > 0) td_buffer_add_string(sql, " AND ");
    if (steps->count > 0) add_ranges(sql, "step", steps->items, steps->count);
}

/* Frees `meant`, which is NULL if memory ran out. */
static int redirect_name(td_db *db, const char *qualifier, const char *name, char *meant) {
    char *written = sqlite3_mprintf("%s.%s", qualifier, name);
    int rc = written && meant ? td_db_redirect(db, written, meant) : SQLITE_NOMEM;
    sqlite3_free(written);
    sqlite3_free(meant);
    return rc;
}

static int redirect(td_db *db, const char *qualifier, const char *condition, sqlite3_stmt *row) {
    td_text name, source;
    int rc = td_column_text(row, NAME, &name);
    if (rc == SQLITE_OK) rc = td_column_text(row, SOURCE, &source);
    if (rc != SQLITE_OK) return rc;
    char *meant = condition && td_column_int(row, HAS_RANK_AND_STEP)
                      ? sqlite3_mprintf("(SELECT * FROM %s WHERE %s)", source.data, condition)
                      : sqlite3_mprintf("%s", source.data);
    return redirect_name(db, qualifier, name.data, meant);
}

static int redirect_tables(td_db *db, const char *qualifier, const char *schema, int64_t version,
                           const char *condition) {
    td_db model;
    sqlite3_stmt *row = NULL;
    int rc = td_model_open(&model, version, db->err);
    if (rc == SQLITE_OK) rc = td_db_query(&model, list_sources_sql, TD_TUPLE(td_str(schema)), &row);
    while (rc == SQLITE_ROW) {
        rc = redirect(db, qualifier, condition, row);
        if (rc == SQLITE_OK) rc = td_db_next(&model, row);
    }
    td_model_close(&model);
    return td_done(rc);
}

/* A summary is computed if the file lacks it, or if it adds up what the scope would tell apart. */
static int redirect_summaries(td_db *db, const char *qualifier, const td_scope *scope,
                              int64_t version, const char *condition) {
    const char *schema = scope->schema ? scope->schema : "main";
    const struct {
        td_table_id table;
        const char *names, *key;
        bool is_too_wide;
    } summaries[] = {
        {TD_TABLE_STEP_SUMMARY, "rank, step", "rank, step", false},
        {TD_TABLE_LAYER_SUMMARY, "step, layer", "step, layer", scope->ranks.count > 0},
        {TD_TABLE_TARGET_SUMMARY, "target_id, target_name AS target, vpp_stage, micro_step",
         "target_id", is_narrowed(scope)},
    };
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(summaries); i++) {
        const td_table_spec *table = &td_tables[summaries[i].table];
        char *meant = NULL;
        if (table->format > version || summaries[i].is_too_wide)
            meant = sqlite3_mprintf(compute_summary_sql, schema, condition, schema, schema, schema,
                                    summaries[i].names, summaries[i].key);
        else
            meant = sqlite3_mprintf("(SELECT * FROM \"%w\".%s WHERE %s)", schema, table->name,
                                    condition);
        rc = redirect_name(db, qualifier, table->name, meant);
    }
    return rc;
}

/* Every table is there as it should be, so only the name of its database differs. */
static int redirect_schema(td_db *db, const char *qualifier, const char *schema) {
    if (strcmp(qualifier, schema) == 0) return SQLITE_OK;
    char *meant = sqlite3_mprintf("\"%w\"", schema);
    int rc = meant ? td_db_redirect(db, qualifier, meant) : SQLITE_NOMEM;
    sqlite3_free(meant);
    return rc;
}

int td_reading_begin_as(td_db *db, const char *qualifier, const td_scope *scope) {
    const char *schema = scope->schema ? scope->schema : "main";
    int64_t version = 0;
    int rc = td_schema_require(db, scope->schema, &version);
    if (rc == SQLITE_OK) rc = redirect_schema(db, qualifier, schema);
    if (rc != SQLITE_OK || (td_schema_is_current(version) && !is_narrowed(scope))) return rc;

    td_buffer condition = {0};
    td_scope_add_condition(scope, &condition);
    rc = td_buffer_string(&condition) ? redirect_tables(db, qualifier, schema, version,
                                                        is_narrowed(scope) ? condition.data : NULL)
                                      : SQLITE_NOMEM;
    if (rc == SQLITE_OK) rc = redirect_summaries(db, qualifier, scope, version, condition.data);
    td_buffer_free(&condition);
    return rc;
}
