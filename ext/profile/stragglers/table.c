/* trend_stragglers: what held a job up, the costliest first. */
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "ext/profile/stragglers/evidence.h"
#include "ext/profile/stragglers/queries.sql.h"
#include "loaders/store/reading.h"

enum {
    PATTERN,
    RANK,
    SCORE,
    DELAY,
    CAUSE,
    ACTIVITY,
    EVIDENCE,
    STEP,
    STAGE,
    CERTAINTY,
    PLACE,
    COLUMNS
};

static const char *const pattern_names[] = {
    [TD_SLOW_WORKER] = "worker", [TD_PAUSE] = "pause",    [TD_HEAVY_STAGE] = "stage",
    [TD_UNEVEN_WORK] = "uneven", [TD_SLOW_LINK] = "link",
};

typedef struct request {
    td_scope scope;
} request;

typedef struct cursor {
    td_stragglers found;
    size_t current;
} cursor;

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(request, scope)};
    cursor *self = state;
    td_db db = {.handle = handle, .err = err};
    request wanted = {0};
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), &wanted, &document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin_as(&db, "main", &wanted.scope);
    if (rc == SQLITE_OK) rc = td_find_stragglers(&db, &self->found);
    if (rc == SQLITE_OK) rc = td_explain_stragglers(&db, &self->found);
    td_db_finalize(&db);
    td_scope_free(&wanted.scope);
    cJSON_Delete(document);
    if (rc != SQLITE_OK) return rc;
    return self->found.count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

static int next(void *state) {
    cursor *self = state;
    return ++self->current < self->found.count ? SQLITE_ROW : SQLITE_DONE;
}

static const char *cause_of(const td_straggler *row) {
    if (row->pattern == TD_SLOW_LINK) return "link";
    return td_straggler_is_host(row) ? "host" : "compute";
}

static void column(void *state, sqlite3_context *context, int index) {
    const cursor *self = state;
    const td_job_model *job = &self->found.job;
    const td_straggler *row = &self->found.items[self->current];
    const td_job_rank *rank = row->rank == TD_NONE ? NULL : &job->ranks[row->rank];
    if (index == SCORE) {
        sqlite3_result_double(context, row->cost.time / self->found.savings.job_time);
    } else if (index == CERTAINTY) {
        if (rank && row->pattern == rank->pattern) sqlite3_result_double(context, rank->certainty);
    } else {
        const td_field fields[COLUMNS] = {
            [PATTERN] = td_str(pattern_names[row->pattern]),
            [RANK] = td_int(rank ? rank->number : TD_NO_INT),
            [DELAY] = td_int(row->cost.time < 0x1p63 ? (int64_t)(row->cost.time + 0.5) : INT64_MAX),
            [CAUSE] = td_str(cause_of(row)),
            [ACTIVITY] = td_str(row->activity),
            [EVIDENCE] = td_str(row->evidence),
            [STEP] = td_int(row->cost.worst_step),
            [STAGE] = td_int(rank && job->stage_count > 1 ? rank->stage : TD_NO_INT),
            [PLACE] = td_int((int64_t)self->current + 1),
        };
        td_result_field(context, fields[index]);
    }
}

static void stop(void *state) {
    td_stragglers_free(&((cursor *)state)->found);
}

static const td_table_function stragglers = {
    .name = "trend_stragglers",
    .declaration = stragglers_columns_sql,
    .columns = COLUMNS,
    .most_arguments = 1,
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(cursor),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};

int td_register_stragglers(sqlite3 *db, td_error *err) {
    return td_register_table_function(db, &stragglers, err);
}
