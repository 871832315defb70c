/* trend_broken_invariants */
#include "ext/diagnose/invariant.h"
#include "ext/diagnose/queries.sql.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"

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

typedef struct request {
    td_scope scope;
} request;

typedef struct violations {
    td_violations list;
    size_t current;
} violations;

static int check(td_db *db, const td_scope *scope, td_map *found) {
    const td_selection selection = {.scope = *scope};
    td_replica_check replicas = {0};
    td_readers over_ranks = {.axis = TD_OVER_RANKS};
    int rc = td_begin_replica_check(db, &replicas, found, over_ranks.of_series);
    if (rc == SQLITE_OK && over_ranks.of_series->visit)
        rc = td_read_series(db, &selection, &over_ranks);
    rc = td_end_replica_check(db, &replicas, scope, rc);
    if (rc != SQLITE_OK) return rc;

    td_parameter_check parameters;
    td_readers over_steps = {TD_OVER_STEPS,
                             .of_series = {td_begin_parameter_check(db, &parameters, found)}};
    return td_end_parameter_check(&parameters, td_read_series(db, &selection, &over_steps));
}

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    violations *rows = state;
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(request, scope)};
    td_db db = {.handle = handle, .err = err};
    request wanted = {0};
    td_map found = {0};
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), &wanted, &document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin(&db, wanted.scope.schema);
    if (rc == SQLITE_OK) rc = check(&db, &wanted.scope, &found);
    if (rc == SQLITE_OK) rc = td_list_violations(&db, &found, &rows->list);
    td_map_free(&found);
    td_db_finalize(&db);
    td_scope_free(&wanted.scope);
    cJSON_Delete(document);
    if (rc != SQLITE_OK) return rc;
    return rows->list.count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

static int next(void *state) {
    violations *rows = state;
    return ++rows->current < rows->list.count ? SQLITE_ROW : SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int index) {
    const violations *rows = state;
    const td_violation *row = &rows->list.items[rows->current];
    const td_field fields[VALUE] = {
        [RULE] = td_str(td_invariant_name(row->rule)),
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
    td_violations_free(&((violations *)state)->list);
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
