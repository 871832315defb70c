/* trend_first_nonfinite: the first onset of each rank, the origin first. */
#include "ext/diagnose/onset.h"
#include "ext/diagnose/queries.sql.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "loaders/store/reading.h"

#include <stdlib.h>

enum { RANK, STEP, SEQ, OP, NAME, MODULE, SOURCE, CAUSE, METRIC, PLACE, COLUMNS };

/* What stands before and after "a NaN" or "an infinity". */
static const char *const explanations[][2] = {
    [TD_MADE] = {"made", " from finite inputs"},
    [TD_MADE_BESIDE_MASK] = {"made", " from inputs that are finite but for a -inf mask"},
    [TD_MADE_INSIDE] = {"made", " from finite inputs, in an operator that was not dumped"},
    [TD_FLAGGED] = {"is the first that nan_check flagged for", ""},
    [TD_FIRST_OUTPUT] = {"is the first result with", ", and no input of its module had one"},
    [TD_IN_GRADIENT] = {"has", " in its gradient, before the reduction"},
    [TD_IN_OPTIMIZER] = {"got", " in the optimizer"},
    [TD_IN_PARAMETER] = {"already had", " in a parameter"},
    [TD_IN_INPUT] = {"was given", " by something that was not recorded"},
    [TD_IN_SAVED_VALUE] = {"was saved with", ""},
    [TD_RECEIVED] = {"received", " from another rank, in a collective"},
    [TD_RECEIVED_FROM_NOWHERE] = {"received",
                                  " in a collective, which overflowed or took it from something "
                                  "that was not recorded"},
};

typedef struct request {
    td_scope scope;
} request;

typedef struct onsets {
    td_onset *items;
    size_t count, capacity, current;
    td_arena texts;
} onsets;

static int by_likelihood(const void *first, const void *second) {
    const td_onset *a = first, *b = second;
    if (a->step != b->step) return TD_COMPARE(a->step, b->step);
    bool is_received = a->cause == TD_RECEIVED;
    if (is_received != (b->cause == TD_RECEIVED)) return is_received ? 1 : -1;
    if (a->site.stage != b->site.stage) return TD_COMPARE(a->site.stage, b->site.stage);
    bool was_given = a->cause >= TD_IN_PARAMETER;
    if (was_given != (b->cause >= TD_IN_PARAMETER)) return was_given ? 1 : -1;
    int order = td_site_compare(&a->site, &b->site);
    return order ? order : TD_COMPARE(a->rank, b->rank);
}

static int search_step(td_db *db, onsets *found, int64_t rank, int64_t step) {
    td_onset onset = {.rank = rank, .step = step};
    int rc = td_find_dump_onset(db, &found->texts, &onset);
    if (rc == SQLITE_OK && onset.cause == TD_NO_CAUSE)
        rc = td_find_monitor_onset(db, &found->texts, &onset);
    if (rc != SQLITE_OK || onset.cause == TD_NO_CAUSE) return rc;
    if (!TD_RESERVE(found->items, found->capacity, found->count + 1)) return SQLITE_NOMEM;
    found->items[found->count++] = onset;
    return SQLITE_OK;
}

static int search(td_db *db, const td_scope *within, onsets *found) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, nonfinite_steps_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        int64_t rank = td_column_int(row, 0);
        int64_t step = td_column_int(row, 1);
        if (found->count > 0 && found->items[found->count - 1].rank == rank) continue;
        if (!td_ranges_contain(&within->ranks, rank) || !td_ranges_contain(&within->steps, step))
            continue;
        rc = search_step(db, found, rank, step);
        if (rc != SQLITE_OK) return rc;
    }
    if (rc != SQLITE_DONE || found->count == 0) return rc;
    qsort(found->items, found->count, sizeof *found->items, by_likelihood);
    if (found->items->cause == TD_RECEIVED) found->items->cause = TD_RECEIVED_FROM_NOWHERE;
    return SQLITE_ROW;
}

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(request, scope)};
    td_db db = {.handle = handle, .err = err};
    request wanted = {0};
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), &wanted, &document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin(&db, wanted.scope.schema);
    if (rc == SQLITE_OK) rc = search(&db, &wanted.scope, state);
    td_db_finalize(&db);
    td_scope_free(&wanted.scope);
    cJSON_Delete(document);
    return rc;
}

static int next(void *state) {
    onsets *found = state;
    return ++found->current < found->count ? SQLITE_ROW : SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int index) {
    const onsets *found = state;
    const td_onset *row = &found->items[found->current];
    char cause[128];
    sqlite3_snprintf(sizeof cause, cause, "%s %s%s", explanations[row->cause][0],
                     row->is_nan ? "a NaN" : "an infinity", explanations[row->cause][1]);
    const td_field fields[COLUMNS] = {
        [RANK] = td_int(row->rank),          [STEP] = td_int(row->step),
        [SEQ] = td_int(row->site.seq),       [OP] = td_txt(row->op),
        [NAME] = td_txt(row->site.name),     [MODULE] = td_txt(row->module),
        [SOURCE] = td_txt(row->source),      [CAUSE] = td_str(cause),
        [METRIC] = td_txt(row->site.metric), [PLACE] = td_int((int64_t)found->current + 1),
    };
    td_result_field(context, fields[index]);
}

static void stop(void *state) {
    onsets *found = state;
    free(found->items);
    td_arena_free(&found->texts);
}

static const td_table_function first_nonfinite = {
    .name = "trend_first_nonfinite",
    .declaration = nonfinite_columns_sql,
    .columns = COLUMNS,
    .most_arguments = 1,
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(onsets),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};

int td_register_nonfinite(sqlite3 *db, td_error *err) {
    return td_register_table_function(db, &first_nonfinite, err);
}
