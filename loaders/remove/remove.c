#include "loaders/remove/remove.h"

#include "loaders/base/path.h"
#include "loaders/read/json/json_write.h"
#include "loaders/remove/remove.sql.h"
#include "loaders/store/schema.h"
#include "loaders/store/sources/rereading.h"
#include "loaders/store/sources/sources.sql.h"
#include "loaders/store/store.h"
#include "loaders/store/transaction.h"

#include <errno.h>
#include <stdlib.h>

typedef struct removal {
    td_scope scope;
    const char *source; /* a path, or NULL */
    td_buffer *json;

    td_store store;
    td_summary summary;
    td_map chosen;       /* the ids of the sources to look at */
    int64_t files, gone; /* those that lose something, and those that lose all */
} removal;

/* How much of a source is chosen. */
typedef struct share {
    bool has_inside, has_outside;
    bool is_flight_recorder;
} share;

static td_grid grid_of(const removal *run) {
    return (td_grid){run->scope.ranks, run->scope.steps};
}

/* Choosing the sources */

static int choose_by_scope(removal *run, td_db *db) {
    td_buffer condition = {0};
    td_scope_add_condition(&run->scope, &condition);
    const char *where = td_buffer_string(&condition);
    char *sql = where ? sqlite3_mprintf(list_in_scope_sql, where, where, where) : NULL;
    td_tuple has_all_steps = TD_TUPLE(td_int(run->scope.steps.count == 0));
    int rc = sql ? td_db_select_ids(db, sql, has_all_steps, &run->chosen) : SQLITE_NOMEM;
    sqlite3_free(sql);
    td_buffer_free(&condition);
    return rc;
}

static int refuse_member(td_db *db, td_text path) {
    sqlite3_stmt *row = NULL;
    td_text owner;
    int rc = td_db_query(db, find_owner_sql, TD_TUPLE(td_txt(path)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, 0, &owner);
    if (rc == SQLITE_OK)
        rc = td_fail(db->err, SQLITE_ERROR, "%.*s has no rows of its own; they belong to %s",
                     (int)path.size, path.data, owner.data);
    td_db_stop(row);
    return rc;
}

/* Chooses the sources at `path`, with the links in its first `resolved_size` bytes resolved. */
static int choose_by_spelling(removal *run, td_db *db, td_text path, size_t resolved_size) {
    bool is_absolute = td_text_starts_with(path, "/");
    char *start = resolved_size > 0 ? sqlite3_mprintf("%.*s", (int)resolved_size, path.data)
                                    : sqlite3_mprintf("%s", is_absolute ? "/" : ".");
    char *resolved = start ? realpath(start, NULL) : NULL;
    int rc = resolved || (start && errno != ENOMEM) ? SQLITE_OK : SQLITE_NOMEM;
    sqlite3_free(start);
    if (!resolved) return rc;

    td_buffer full = {0};
    if (strcmp(resolved, "/") != 0) td_buffer_add_string(&full, resolved);
    if (resolved_size == 0 && !is_absolute) td_buffer_add_char(&full, '/');
    td_buffer_add(&full, td_text_between(path.data + resolved_size, td_text_end(path)));
    td_text stored = td_buffer_text(&full);
    rc = td_buffer_status(&full);
    if (rc == SQLITE_OK)
        rc = td_db_select_ids(db, list_under_path_sql, TD_TUPLE(td_txt(stored)), &run->chosen);
    if (rc == SQLITE_OK && run->chosen.count == 0) rc = refuse_member(db, stored);
    free(resolved);
    td_buffer_free(&full);
    return rc;
}

/* The end of the path may be gone from the disk, or be a link that the load did not resolve. */
static int choose_by_path(removal *run, td_db *db) {
    td_text path = td_text_of(run->source);
    while (path.size > 1 && td_text_cut_suffix(&path, "/"))
        continue;
    int rc = SQLITE_OK;
    for (size_t size = path.size + 1; rc == SQLITE_OK && run->chosen.count == 0 && size-- > 0;)
        if (size == path.size || size == 0 || path.data[size] == '/')
            rc = choose_by_spelling(run, db, path, size);
    return rc;
}

/* Removing */

/* A profile's work outside its steps does not keep it, once all of those steps are gone. */
static int measure_share(const removal *run, td_db *db, int64_t source, share *found) {
    enum { RANK, STEP, KIND, IS_OUTSIDE_STEPS };
    td_grid chosen = grid_of(run);
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, list_places_sql, TD_TUPLE(td_int(source)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        int64_t rank = td_column_int(row, RANK);
        if (td_grid_contains(&chosen, rank, td_column_int(row, STEP)))
            found->has_inside = true;
        else if (!td_column_int(row, IS_OUTSIDE_STEPS) || !td_ranges_contain(&chosen.ranks, rank))
            found->has_outside = true;
        found->is_flight_recorder |= td_column_int(row, KIND) == TD_KIND_FLIGHT_RECORDER;
    }
    return td_done(rc);
}

static int remove_whole(removal *run, int64_t source) {
    const char *const statements[] = {forget_members_warnings_sql, forget_members_sql,
                                      clear_warnings_sql, delete_source_sql};
    int rc = td_sweeper_remove_source(&run->store.sweeper, source);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(statements); i++)
        rc = td_db_execute(run->store.db, statements[i], TD_TUPLE(td_int(source)));
    return rc;
}

/* A load that asks only for the rest then skips the file, or reads no more than that. */
static int remove_part(removal *run, int64_t source, td_selection *taken) {
    td_db *db = run->store.db;
    td_grid chosen = grid_of(run);
    int rc = td_selection_remove(taken, &chosen);
    if (rc == SQLITE_DONE) return remove_whole(run, source);
    if (rc == SQLITE_OK) rc = td_sources_set_selection(db, source, taken);
    if (rc == SQLITE_OK) rc = td_sweeper_remove_part(&run->store.sweeper, source, &run->scope);
    return rc == SQLITE_OK ? td_db_execute(db, recount_rows_sql, TD_TUPLE(td_int(source))) : rc;
}

static int remove_share(removal *run, int64_t source, share chosen, td_selection *taken) {
    run->files++;
    if (chosen.has_outside) return remove_part(run, source, taken);
    run->gone++;
    if (!chosen.is_flight_recorder || run->source) return remove_whole(run, source);
    /* As in a load of the other ranks, the dump stays listed, or its rank would seem to be dead. */
    int rc = remove_part(run, source, taken);
    if (rc != SQLITE_OK) return rc;
    return td_db_execute(run->store.db, list_as_filtered_sql, TD_TUPLE(td_int(source)));
}

/* A file without rows tells no step, and perhaps no rank. */
static bool takes_empty_file(const removal *run, int64_t rank) {
    const td_scope *scope = &run->scope;
    if (scope->steps.count > 0) return false;
    return scope->ranks.count == 0 || (rank != TD_NO_INT && td_ranges_contain(&scope->ranks, rank));
}

static int remove_from(removal *run, td_db *db, int64_t source) {
    enum { RANK, SELECTION };
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, describe_source_sql, TD_TUPLE(td_int(source)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    td_selection taken = {0};
    share chosen = {0};
    int64_t rank = td_column_int(row, RANK);
    rc = td_column_selection(db, row, SELECTION, &taken);
    td_db_stop(row);
    if (rc == SQLITE_OK) rc = measure_share(run, db, source, &chosen);
    if (rc == SQLITE_OK &&
        (chosen.has_inside || (!chosen.has_outside && takes_empty_file(run, rank))))
        rc = remove_share(run, source, chosen, &taken);
    td_selection_free(&taken);
    return rc;
}

static int fail_no_match(const removal *run, td_db *db) {
    if (run->source && run->chosen.count == 0)
        return td_fail(db->err, SQLITE_ERROR,
                       "nothing to remove: nothing was loaded from %s; the table sources lists "
                       "what was",
                       run->source);
    return td_fail(db->err, SQLITE_ERROR,
                   "nothing to remove: %s has no record within the chosen ranks and steps",
                   run->source ? run->source : "the database");
}

/* Before the commit, after which nothing may fail. */
static int write_summary(removal *run) {
    td_summary *summary = &run->summary;
    const int64_t *removed = run->store.sweeper.removed;
    /* So far it counts the values of curves that are the latest again. */
    summary->rows = removed[TD_TABLE_TREND_DATA] - summary->rows;
    for (td_table_id table = TD_FIRST_TABLE; table < TD_TABLE_COUNT; table++)
        td_summary_count(summary, table, removed[table]);
    td_summary_write_counts(summary, run->json);
    td_json_write_int_member(run->json, "files", run->files);
    td_json_write_int_member(run->json, "partly", run->files - run->gone);
    td_summary_write_warnings(summary, run->json);
    td_json_end_object(run->json);
    return td_buffer_string(run->json) ? SQLITE_OK : SQLITE_NOMEM;
}

static int remove_chosen(removal *run, td_db *db) {
    int rc = run->source ? choose_by_path(run, db) : choose_by_scope(run, db);
    for (const int64_t *source = td_map_first(&run->chosen); source && rc == SQLITE_OK;
         source = td_map_next(source))
        rc = remove_from(run, db, *source);
    return rc == SQLITE_OK && run->files == 0 ? fail_no_match(run, db) : rc;
}

static int write_all(td_db *db, void *context) {
    static const td_options none;
    removal *run = context;
    td_store *store = &run->store;
    td_store_init(store, db, &none, &run->summary);
    store->sweeper.names.is_thorough = true;
    int rc = td_schema_update(db);
    if (rc == SQLITE_OK) rc = remove_chosen(run, db);
    if (rc == SQLITE_OK) rc = td_rereading_defer_displaced(&store->sources, &store->sweeper);
    if (rc == SQLITE_OK) rc = td_store_finish(store);
    if (rc == SQLITE_OK) rc = write_summary(run);
    td_store_free(store);
    return rc;
}

static int require_choice(const removal *run, td_error *err) {
    if (run->source && !*run->source)
        return td_fail(err, TD_MISUSE, "option source: must be a path, and not empty");
    if (run->source || run->scope.ranks.count > 0 || run->scope.steps.count > 0) return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "say what to remove, with ranks, steps or source");
}

int td_remove(td_db *db, td_text options, td_buffer *json) {
    static const td_setting settings[] = {
        TD_SCOPE_SETTING(offsetof(removal, scope), ranks, td_read_ranges),
        TD_SCOPE_SETTING(offsetof(removal, scope), steps, td_read_ranges),
        {TD_SETTING(removal, source, td_read_string)},
    };
    removal run = {.json = json};
    cJSON *document = NULL;
    int64_t version = 0;
    int rc = td_settings_read(options, settings, TD_COUNT(settings), &run, &document, db->err);
    if (rc == SQLITE_OK) rc = require_choice(&run, db->err);
    if (rc == SQLITE_OK) rc = td_schema_require(db, NULL, &version);
    if (rc == SQLITE_OK) rc = td_atomically(db, write_all, &run);
    td_map_free(&run.chosen);
    td_summary_free(&run.summary);
    td_scope_free(&run.scope);
    cJSON_Delete(document);
    return rc;
}
