/* trend_curve_events: what happened to the loss, its scale and the pace of each rank. */
#include "ext/diagnose/curves/detectors.h"
#include "ext/diagnose/curves/logged.h"
#include "ext/diagnose/curves/queries.sql.h"
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "loaders/store/reading.h"

#include <stdlib.h>

enum {
    RANK,
    STEP,
    KIND,
    NAME,
    VALUE,
    BASELINE,
    GRAD_RATIO,
    PEAK_STEP,
    RECOVERED_STEP,
    POINTS,
    SIGN,
    PLACE,
    COLUMNS
};

typedef struct event_rows {
    td_scope scope;
    td_curve_events found;
    size_t current;
} event_rows;

static int search(td_logged_curve *curve) {
    int rc = td_find_logged_nans(curve);
    if (rc == SQLITE_OK) rc = td_find_scale_collapse(curve);
    if (rc == SQLITE_OK) rc = td_find_loss_events(curve);
    if (rc == SQLITE_OK) rc = td_find_stalls(curve);
    return rc == SQLITE_OK ? td_find_slowdowns(curve) : rc;
}

static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(event_rows, scope)};
    event_rows *rows = state;
    td_db db = {.handle = handle, .err = err};
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), rows, &document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin_as(&db, "main", &rows->scope);
    if (rc == SQLITE_OK) rc = td_search_logged_curves(&db, search, &rows->found);
    td_db_finalize(&db);
    td_scope_free(&rows->scope);
    cJSON_Delete(document);
    if (rc != SQLITE_OK) return rc;
    return rows->found.count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

static int next(void *state) {
    event_rows *rows = state;
    return ++rows->current < rows->found.count ? SQLITE_ROW : SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int index) {
    const event_rows *rows = state;
    const td_curve_event *event = &rows->found.items[rows->current];
    const double reals[] = {
        [VALUE] = event->value, [BASELINE] = event->baseline, [GRAD_RATIO] = event->grad_ratio};
    const td_field fields[COLUMNS] = {
        [RANK] = td_int(event->rank),
        [STEP] = td_int(event->step),
        [KIND] = td_str(event->kind),
        [NAME] = td_txt(event->name),
        [PEAK_STEP] = td_int(event->peak_step),
        [RECOVERED_STEP] = td_int(event->recovered_step),
        [POINTS] = td_int(event->points),
        [SIGN] = td_str(event->sign),
        [PLACE] = td_int((int64_t)rows->current + 1),
    };
    if (index >= VALUE && index <= GRAD_RATIO)
        sqlite3_result_double(context, reals[index]);
    else
        td_result_field(context, fields[index]);
}

static void stop(void *state) {
    td_curve_events *found = &((event_rows *)state)->found;
    free(found->items);
    td_arena_free(&found->texts);
}

int td_register_curve_events(sqlite3 *db, td_error *err) {
    static const td_table_function function = {
        .name = "trend_curve_events",
        .declaration = curve_event_columns_sql,
        .columns = COLUMNS,
        .most_arguments = 1,
        .safety = SQLITE_VTAB_DIRECTONLY,
        .state_size = sizeof(event_rows),
        .start = start,
        .next = next,
        .column = column,
        .stop = stop,
    };
    return td_register_table_function(db, &function, err);
}
