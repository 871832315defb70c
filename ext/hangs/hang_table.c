/* trend_hangs: the ranks that hold a job up, by the flight recorder's dumps. */

#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "ext/hangs/blame.h"
#include "ext/hangs/queries.sql.h"
#include "loaders/base/number.h"
#include "loaders/store/reading.h"
#include "schema/registry.h"

#include <stdlib.h>

enum { RANK, CAUSE, GROUP, DESCRIPTION, SEQ, OP, OWN_OP = OP + 3, WAITER = OWN_OP + 3, COLUMNS };
enum { ENTRY_TEXTS = OWN_OP - OP }; /* the first columns of hang_entry_sql; then comes its seq */

typedef struct request {
    td_scope scope;
} request;

typedef struct hang {
    td_field fields[COLUMNS];
} hang;

typedef struct hangs {
    td_snapshot snapshot;
    hang *items;
    size_t count, capacity, current;
    td_arena texts;
} hangs;

/* `seq` may be NULL. */
static int describe(hangs *self, td_db *db, td_hang_entry entry, td_field *texts, td_field *seq) {
    for (int i = 0; i < ENTRY_TEXTS; i++)
        texts[i] = td_txt(TD_NO_TEXT);
    if (!entry.rank) return SQLITE_OK;
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, hang_entry_sql,
                         TD_TUPLE(td_int(entry.rank->number), td_int(entry.record)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < ENTRY_TEXTS; i++) {
        rc = td_column_text(row, i, &texts[i].text);
        if (rc == SQLITE_OK && !td_arena_keep(&self->texts, &texts[i].text)) rc = SQLITE_NOMEM;
    }
    if (seq) *seq = td_int(td_column_int(row, ENTRY_TEXTS));
    td_db_stop(row);
    return rc;
}

static int add_hang(hangs *self, td_db *db, const td_hang_rank *rank) {
    if (!TD_RESERVE(self->items, self->capacity, self->count + 1)) return SQLITE_NOMEM;
    td_field *fields = self->items[self->count++].fields;
    fields[RANK] = td_int(rank->number);
    fields[CAUSE] = td_str(rank->cause);
    fields[GROUP] = td_txt(rank->expected.group->name);
    fields[DESCRIPTION] = td_txt(rank->expected.group->description);
    fields[SEQ] = td_int(TD_NO_INT);
    fields[WAITER] = td_int(rank->expected.rank->number);
    int rc = describe(self, db, rank->expected, &fields[OP], &fields[SEQ]);
    return rc == SQLITE_OK ? describe(self, db, rank->own, &fields[OWN_OP], NULL) : rc;
}

static int by_rank(const void *first, const void *second) {
    const hang *a = first, *b = second;
    return td_compare_ints(a->fields[RANK].integer, b->fields[RANK].integer);
}

/* A rank is judged by all the others, whichever are chosen. A dump has no step. */
static int search(hangs *self, td_db *db, const td_scope *within) {
    if (!td_ranges_contain(&within->steps, TD_NO_STEP)) return SQLITE_DONE;
    int rc = td_snapshot_read(&self->snapshot, db);
    if (rc == SQLITE_OK) rc = td_hangs_blame(&self->snapshot, db);
    TD_MAP_EACH (const td_hang_rank, rank, &self->snapshot.ranks)
        if (rc == SQLITE_OK && rank->cause && td_ranges_contain(&within->ranks, rank->number))
            rc = add_hang(self, db, rank);
    if (rc != SQLITE_OK) return rc;
    if (self->count == 0) return SQLITE_DONE;
    qsort(self->items, self->count, sizeof *self->items, by_rank);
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
    if (rc == SQLITE_OK) rc = search(state, &db, &wanted.scope);
    td_db_finalize(&db);
    td_scope_free(&wanted.scope);
    cJSON_Delete(document);
    return rc;
}

static int next(void *state) {
    hangs *self = state;
    return ++self->current < self->count ? SQLITE_ROW : SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int index) {
    const hangs *self = state;
    td_result_field(context, self->items[self->current].fields[index]);
}

static void stop(void *state) {
    hangs *self = state;
    free(self->items);
    td_arena_free(&self->texts);
    td_snapshot_free(&self->snapshot);
}

static const td_table_function hang_table = {
    .name = "trend_hangs",
    .declaration = hang_columns_sql,
    .columns = COLUMNS,
    .most_arguments = 1,
    .safety = SQLITE_VTAB_DIRECTONLY,
    .state_size = sizeof(hangs),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};

int td_register_hangs(sqlite3 *db, td_error *err) {
    return td_register_table_function(db, &hang_table, err);
}
