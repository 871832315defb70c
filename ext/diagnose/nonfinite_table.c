/* trend_first_nonfinite: the first onset of each rank, the origin first.
 * trend_nonfinite_episodes: the origin of each episode, and what became of it. */
#include "ext/diagnose/episode.h"
#include "ext/diagnose/onset_search.h"
#include "ext/diagnose/queries.sql.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"

#include <stdlib.h>

enum { RANK, STEP, SEQ, OP, NAME, MODULE, SOURCE, CAUSE, METRIC, PLACE, ONSET_COLUMNS };
enum {
    LAST_STEP = ONSET_COLUMNS,
    STEPS,
    NAN_STEPS,
    RANKS,
    FOLLOWER,
    IS_ONLY_GRADIENTS,
    IS_OVER,
    EPISODE_COLUMNS
};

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

/* The rows of trend_first_nonfinite use only the origin. */
typedef struct episode_rows {
    td_episodes found;
    size_t current;
} episode_rows;

typedef struct finder {
    int (*find)(td_db *db, const td_scope *scope, td_episodes *found);
} finder;

static int by_likelihood(const void *a, const void *b) {
    return td_onset_compare(&((const td_episode *)a)->origin, &((const td_episode *)b)->origin);
}

static int search_step(td_db *db, td_episodes *found, int64_t rank, int64_t step) {
    td_onset onset = {.rank = rank, .step = step};
    int rc = td_find_onset(db, &found->texts, &onset);
    if (rc != SQLITE_OK || onset.cause == TD_NO_CAUSE) return rc;
    if (!TD_RESERVE(found->items, found->capacity, found->count + 1)) return SQLITE_NOMEM;
    found->items[found->count++] = (td_episode){.origin = onset};
    return SQLITE_OK;
}

static int find_first_onsets(td_db *db, const td_scope *within, td_episodes *found) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, nonfinite_steps_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        int64_t rank = td_column_int(row, 0);
        int64_t step = td_column_int(row, 1);
        if (found->count > 0 && found->items[found->count - 1].origin.rank == rank) continue;
        if (!td_ranges_contain(&within->ranks, rank) || !td_ranges_contain(&within->steps, step))
            continue;
        rc = search_step(db, found, rank, step);
        if (rc != SQLITE_OK) return rc;
    }
    if (rc != SQLITE_DONE || found->count == 0) return td_done(rc);
    qsort(found->items, found->count, sizeof *found->items, by_likelihood);
    td_onset *origin = &found->items->origin;
    if (origin->cause == TD_RECEIVED) origin->cause = TD_RECEIVED_FROM_NOWHERE;
    return SQLITE_OK;
}

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(request, scope)};
    episode_rows *rows = state;
    const finder *search = function->data;
    td_db db = {.handle = handle, .err = err};
    request wanted = {0};
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), &wanted, &document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin(&db, wanted.scope.schema);
    if (rc == SQLITE_OK) rc = search->find(&db, &wanted.scope, &rows->found);
    td_db_finalize(&db);
    td_scope_free(&wanted.scope);
    cJSON_Delete(document);
    if (rc != SQLITE_OK) return rc;
    return rows->found.count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

static int next(void *state) {
    episode_rows *rows = state;
    return ++rows->current < rows->found.count ? SQLITE_ROW : SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int index) {
    const episode_rows *rows = state;
    const td_episode *episode = &rows->found.items[rows->current];
    const td_onset *row = &episode->origin;
    char cause[128];
    sqlite3_snprintf(sizeof cause, cause, "%s %s%s", explanations[row->cause][0],
                     row->is_nan ? "a NaN" : "an infinity", explanations[row->cause][1]);
    const td_field fields[EPISODE_COLUMNS] = {
        [RANK] = td_int(row->rank),
        [STEP] = td_int(row->step),
        [SEQ] = td_int(row->site.seq),
        [OP] = td_txt(row->op),
        [NAME] = td_txt(row->site.name),
        [MODULE] = td_txt(row->module),
        [SOURCE] = td_txt(row->source),
        [CAUSE] = td_str(cause),
        [METRIC] = td_txt(row->site.metric),
        [PLACE] = td_int((int64_t)rows->current + 1),
        [LAST_STEP] = td_int(episode->last_step),
        [STEPS] = td_int(episode->steps),
        [NAN_STEPS] = td_int(episode->nan_steps),
        [RANKS] = td_int(episode->ranks),
        [FOLLOWER] = td_int(episode->follower),
        [IS_ONLY_GRADIENTS] = td_int(episode->is_only_gradients),
        [IS_OVER] = td_int(episode->is_over),
    };
    td_result_field(context, fields[index]);
}

static void stop(void *state) {
    td_episodes *found = &((episode_rows *)state)->found;
    free(found->items);
    td_arena_free(&found->texts);
}

#define TABLE(function_name, columns_sql, column_count, find)                                      \
    {                                                                                              \
        .name = (function_name), .declaration = (columns_sql), .columns = (column_count),          \
        .most_arguments = 1, .safety = SQLITE_VTAB_DIRECTONLY, .data = &(const finder){find},      \
        .state_size = sizeof(episode_rows), .start = start, .next = next, .column = column,        \
        .stop = stop,                                                                              \
    }

static const td_table_function tables[] = {
    TABLE("trend_first_nonfinite", nonfinite_columns_sql, ONSET_COLUMNS, find_first_onsets),
    TABLE("trend_nonfinite_episodes", episode_columns_sql, EPISODE_COLUMNS, td_find_episodes),
};

int td_register_nonfinite(sqlite3 *db, td_error *err) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(tables); i++)
        rc = td_register_table_function(db, &tables[i], err);
    return rc;
}
