/* trend_compare, trend_first_divergence, trend_comparison and trend_compare_paths. */
#include "ext/glue/functions.h"

#include "ext/compare/judge/comparison.h"
#include "ext/compare/output/columns.h"
#include "ext/compare/output/columns.sql.h"
#include "ext/compare/output/summary.h"
#include "ext/compare/paths.h"
#include "ext/glue/table_function.h"

#include <math.h>

typedef struct cursor {
    td_db db;
    td_comparison comparison;
    size_t index; /* of the current match in `call`, or of the current divergence */
    const td_op_matches *call;
    td_divergences divergences;
    td_buffer scratch;
} cursor;

static int open_cursor(cursor *self, sqlite3 *db, sqlite3_value **arguments, td_error *err) {
    td_text texts[3] = {{0}};
    int rc = SQLITE_OK;
    self->db = (td_db){.handle = db, .err = err};
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(texts); i++)
        if (arguments[i]) rc = td_argument_text(arguments[i], &texts[i]);
    const char *schemas[] = {texts[0].data, texts[1].data};
    if (rc == SQLITE_OK) rc = td_comparison_init(&self->comparison, texts[2], false, err);
    return rc == SQLITE_OK ? td_comparison_open(&self->comparison, &self->db, schemas) : rc;
}

static void close_cursor(void *state) {
    cursor *self = state;
    td_divergences_free(&self->divergences);
    td_comparison_close(&self->comparison);
    td_buffer_free(&self->scratch);
    td_db_finalize(&self->db);
}

static int next_match(void *state) {
    cursor *self = state;
    td_dump_pair dump_pair;
    if (self->call && ++self->index < self->call->count) return SQLITE_ROW;
    self->index = 0;
    int rc = self->call ? td_comparison_next_op(&self->comparison, &self->call) : SQLITE_DONE;
    while (rc == SQLITE_DONE) {
        rc = td_comparison_next_dump_pair(&self->comparison, &dump_pair);
        if (rc != SQLITE_ROW) break;
        rc = td_comparison_next_op(&self->comparison, &self->call);
    }
    return rc;
}

static int start_matches(void *state, const td_table_function *function, sqlite3 *db,
                         sqlite3_value **arguments, td_error *err) {
    (void)function;
    int rc = open_cursor(state, db, arguments, err);
    return rc == SQLITE_OK ? next_match(state) : rc;
}

static void match_column(void *state, sqlite3_context *context, int column) {
    cursor *self = state;
    td_column_value value =
        td_match_column(self->call, &self->call->matches[self->index], column, &self->scratch);
    if (self->scratch.failed)
        sqlite3_result_error_nomem(context);
    else if (isnan(value.real))
        td_result_field(context, value.field);
    else
        sqlite3_result_double(context, value.real);
}

/* Stops at the divergence. The first file that cannot be read is named in `scratch`. */
static int search_dump_pair(cursor *self, int64_t rank) {
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && !td_divergences_have(&self->divergences, rank)) {
        rc = td_comparison_next_op(&self->comparison, &self->call);
        if (rc != SQLITE_ROW) return td_done(rc);
        TD_EACH_MATCH (match, self->call)
            if (td_match_is_unreadable(match) && self->scratch.size == 0)
                td_buffer_add_string(&self->scratch, match->files->message);
        rc = td_divergences_watch(&self->divergences, self->call);
    }
    return rc;
}

/* No rows must mean that the runs agree, so it is an error if we could not tell. */
static int check_agreement(cursor *self) {
    if (!td_buffer_string(&self->scratch)) return SQLITE_NOMEM;
    if (self->scratch.size > 0)
        return td_fail(self->db.err, SQLITE_ERROR,
                       "%s; nothing else diverges; the mode statistics reads no files",
                       self->scratch.data);
    return self->divergences.compared > 0
               ? SQLITE_DONE
               : td_fail(self->db.err, SQLITE_ERROR, TD_NOTHING_COMPARED);
}

static int start_divergences(void *state, const td_table_function *function, sqlite3 *db,
                             sqlite3_value **arguments, td_error *err) {
    (void)function;
    cursor *self = state;
    td_dump_pair dump_pair;
    self->divergences.run = &self->comparison.target;
    int rc = open_cursor(self, db, arguments, err);
    while (rc == SQLITE_OK &&
           (rc = td_comparison_next_dump_pair(&self->comparison, &dump_pair)) == SQLITE_ROW)
        rc = search_dump_pair(self, dump_pair.target.rank);
    if (rc != SQLITE_DONE) return rc;
    td_divergences_sort(&self->divergences);
    return self->divergences.count > 0 ? SQLITE_ROW : check_agreement(self);
}

static int next_divergence(void *state) {
    cursor *self = state;
    return ++self->index < self->divergences.count ? SQLITE_ROW : SQLITE_DONE;
}

static void divergence_column(void *state, sqlite3_context *context, int column) {
    cursor *self = state;
    td_result_field(context, td_divergence_column(&self->divergences.found[self->index], column));
}

static int compare_schemas(td_call *call) {
    td_comparison comparison;
    int rc = td_comparison_init(&comparison, call->options, true, call->db.err);
    if (rc == SQLITE_OK) rc = td_comparison_open(&comparison, &call->db, call->names);
    if (rc == SQLITE_OK) rc = td_comparison_summarize(&comparison, &call->db, &call->result);
    td_comparison_close(&comparison);
    return rc;
}

#define COMPARES                                                                                   \
    .least_arguments = 2, .most_arguments = 3, .needs = "two schemas, target and golden",          \
    .safety = SQLITE_VTAB_DIRECTONLY, .state_size = sizeof(cursor), .stop = close_cursor

int td_register_comparisons(sqlite3 *db, td_error *err) {
    static const td_table_function tables[] = {
        {"trend_compare", compare_columns_sql, TD_MATCH_COLUMNS, COMPARES, .start = start_matches,
         .next = next_match, .column = match_column},
        {"trend_first_divergence", divergence_columns_sql, TD_DIVERGENCE_COLUMNS, COMPARES,
         .start = start_divergences, .next = next_divergence, .column = divergence_column},
    };
    static const td_sql_command commands[] = {
        {"trend_comparison", {"target", "golden"}, TD_WITH_OPTIONS, compare_schemas},
        {"trend_compare_paths", {"target", "golden"}, TD_WITH_PROGRESS, td_compare_paths},
    };
    int rc = td_register_sql_commands(db, commands, TD_COUNT(commands), err);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(tables); i++)
        rc = td_register_table_function(db, &tables[i], err);
    return rc;
}
