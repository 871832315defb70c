/* trend_broken_invariants: the violations in order of time, and within a stage the largest first.
 */
#include "ext/diagnose/invariant.h"
#include "ext/diagnose/queries.sql.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"

#include <math.h>
#include <stdlib.h>

enum {
    RULE,
    RANK,
    STEP,
    METRIC,
    TARGET,
    RANKS,
    PEERS,
    STEPS,
    VPP_STAGE,
    MICRO_STEP,
    TARGET_ID,
    PLACE,
    VALUE,
    EXPECTED,
    COLUMNS
};

static const char *const rule_names[] = {
    [TD_REPLICAS_DIFFER] = "replicas_differ",
    [TD_GRADIENT_STOPPED] = "gradient_stopped",
    [TD_WEIGHT_STUCK] = "weight_stuck",
    [TD_STATE_LOST] = "optimizer_reset",
};

typedef struct request {
    td_scope scope;
} request;

typedef struct violations {
    td_violation *items;
    size_t count, capacity, current;
    td_arena texts;
} violations;

/* Clipping spreads the difference of one replica's gradient thinly over all the others. */
static double size_of(const td_violation *one) {
    if (one->rule != TD_REPLICAS_DIFFER) return one->expected;
    return fabs(td_log_ratio(one->value, one->expected));
}

static int by_time(const void *first, const void *second) {
    const td_violation *a = first, *b = second;
    if (a->step != b->step) return TD_COMPARE(a->step, b->step);
    if (a->site.stage != b->site.stage) return TD_COMPARE(a->site.stage, b->site.stage);
    if (a->rule != b->rule) return TD_COMPARE(a->rule, b->rule);
    if (size_of(a) != size_of(b)) return TD_COMPARE(size_of(b), size_of(a));
    return TD_COMPARE(a->key.target_id, b->key.target_id);
}

static int list(td_db *db, const td_map *found, violations *rows) {
    if (found->count == 0) return SQLITE_DONE;
    if (!TD_RESERVE(rows->items, rows->capacity, found->count)) return SQLITE_NOMEM;
    for (td_violation *one = td_map_first(found); one; one = td_map_next(one)) {
        int rc = td_site_find(db, one->key, &rows->texts, &one->site);
        if (rc != SQLITE_OK) return rc;
        rows->items[rows->count++] = *one;
    }
    qsort(rows->items, rows->count, sizeof *rows->items, by_time);
    return SQLITE_ROW;
}

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(request, scope)};
    td_db db = {.handle = handle, .err = err};
    request wanted = {0};
    td_map found = {0};
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), &wanted, &document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin(&db, wanted.scope.schema);
    if (rc == SQLITE_OK) rc = td_check_replicas(&db, &wanted.scope, &found);
    if (rc == SQLITE_OK) rc = td_check_parameters(&db, &wanted.scope, &found);
    if (rc == SQLITE_OK) rc = list(&db, &found, state);
    td_map_free(&found);
    td_db_finalize(&db);
    td_scope_free(&wanted.scope);
    cJSON_Delete(document);
    return rc;
}

static int next(void *state) {
    violations *rows = state;
    return ++rows->current < rows->count ? SQLITE_ROW : SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int index) {
    const violations *rows = state;
    const td_violation *row = &rows->items[rows->current];
    const td_field fields[VALUE] = {
        [RULE] = td_str(rule_names[row->rule]),
        [RANK] = td_int(row->key.rank),
        [STEP] = td_int(row->step),
        [METRIC] = td_txt(row->site.metric),
        [TARGET] = td_txt(row->site.target),
        [RANKS] = td_int(row->ranks),
        [PEERS] = td_int(row->peers),
        [STEPS] = td_int(row->steps),
        [VPP_STAGE] = td_int(row->site.vpp_stage),
        [MICRO_STEP] = td_int(row->site.micro_step),
        [TARGET_ID] = td_int(row->key.target_id),
        [PLACE] = td_int((int64_t)rows->current + 1),
    };
    if (index < VALUE)
        td_result_field(context, fields[index]);
    else
        sqlite3_result_double(context, index == VALUE ? row->value : row->expected);
}

static void stop(void *state) {
    violations *rows = state;
    free(rows->items);
    td_arena_free(&rows->texts);
}

static const td_table_function broken_invariants = {
    .name = "trend_broken_invariants",
    .declaration = invariant_columns_sql,
    .columns = COLUMNS,
    .most_arguments = 1,
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(violations),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};

int td_register_invariants(sqlite3 *db, td_error *err) {
    return td_register_table_function(db, &broken_invariants, err);
}
