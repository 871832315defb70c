#include "ext/compat/msprof/collection.h"

#include "ext/compat/msprof/queries/collection.sql.h"
#include "ext/compat/msprof/scalars.h"
#include "loaders/base/folder.h"
#include "loaders/base/path.h"
#include "loaders/formats/ascend/ascend.h"
#include "loaders/formats/ascend_raw/setup.h"
#include "loaders/formats/ascend_raw/slices.h"
#include "loaders/formats/ascend_raw/survey.h"
#include "loaders/load/load.h"
#include "loaders/store/schema.h"

#include <stdlib.h>
#include <unistd.h>

enum { DEEPEST_SEARCH = 3, STEPS_PER_CHECK = 10000, BUSY_MS = 5000 };

static bool is_part_of_collection(td_text name) {
    int64_t device;
    return td_raw_device_of(name, &device) || td_text_is(name, "mindstudio_profiler_output") ||
           (td_text_starts_with(name, "msprof_") && td_text_ends_with(name, ".db"));
}

/* Whether the folder is a collection that a load would treat as a single profile. */
static bool is_collection(const char *path, const td_folder *listing) {
    bool has_part = false;
    for (size_t i = 0; i < listing->count; i++)
        has_part |= is_part_of_collection(td_text_of(listing->names[i]));
    return has_part && td_ascend_owns_folder(td_path_name(td_text_of(path), 0), listing);
}

static int search(td_msprof *run, const char *path, int depth, td_strings *found) {
    td_folder listing;
    if (!path) return SQLITE_NOMEM;
    int rc = td_folder_list(&listing, td_text_of(path), run->call->db.err);
    if (rc == TD_UNREADABLE && depth > 0) rc = SQLITE_OK; /* a file, as a rule */
    if (rc == TD_UNREADABLE) td_error_name_file(run->call->db.err, path);
    bool is_found = is_collection(path, &listing);
    if (rc == SQLITE_OK && is_found) rc = td_strings_add(found, path);
    for (size_t i = 0; rc == SQLITE_OK && !is_found && depth < DEEPEST_SEARCH && i < listing.count;
         i++)
        if (listing.names[i][0] != '.')
            rc = search(run, td_msprof_format(run, "%s/%s", path, listing.names[i]), depth + 1,
                        found);
    td_folder_free(&listing);
    return rc;
}

int td_collections_find(td_msprof *run, td_strings *paths) {
    int rc = search(run, run->root, 0, paths);
    if (rc != SQLITE_OK || paths->count > 0) return rc;
    return td_fail(run->call->db.err, SQLITE_ERROR,
                   "%s: no msprof collection found; name a PROF_* folder or its parent", run->root);
}

/* An interrupt reaches only the host's connection, and shows only when a statement fails there. */
static int is_interrupted(void *context) {
    td_collection *self = context;
    self->was_interrupted |=
        td_db_execute(&self->run->call->db, "SELECT 1", TD_EMPTY_TUPLE) == SQLITE_INTERRUPT;
    return self->was_interrupted;
}

/* A load that only waits for its workers runs too few steps to reach the progress handler. */
static void report_progress(void *context, int64_t bytes_read, int64_t bytes_in_all) {
    td_collection *self = context;
    const td_progress *progress = self->run->call->progress;
    if (progress) progress->report(progress->context, bytes_read, bytes_in_all);
    if (is_interrupted(self)) sqlite3_progress_handler(self->db.handle, 1, is_interrupted, self);
}

static int connect_to(td_collection *self) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int rc = sqlite3_open_v2(self->is_kept ? self->database : "", &self->db.handle, flags, NULL);
    if (rc == SQLITE_OK) rc = sqlite3_busy_timeout(self->db.handle, BUSY_MS);
    if (rc == SQLITE_OK)
        sqlite3_progress_handler(self->db.handle, STEPS_PER_CHECK, is_interrupted, self);
    return td_db_check(&self->db, rc);
}

static void disconnect(td_collection *self) {
    td_db_finalize(&self->db);
    (void)sqlite3_close(self->db.handle); /* every statement has been finalized */
    self->db.handle = NULL;
}

/* If the database was made when the collection was at another path, it is replaced. */
static int open_database(td_collection *self) {
    int64_t version = 0;
    int64_t is_foreign = 0;
    int rc = connect_to(self);
    if (rc == SQLITE_OK) rc = td_schema_version(&self->db, &version);
    if (rc != SQLITE_OK && rc != SQLITE_NOMEM) td_error_name_file(self->db.err, self->database);
    if (rc != SQLITE_OK) self->is_kept = false; /* it is not ours to remove */
    if (rc == SQLITE_OK && version > 0)
        rc = td_db_select_int(&self->db, find_foreign_profile_sql, TD_TUPLE(td_str(self->path)),
                              &is_foreign);
    if (rc != SQLITE_OK || is_foreign != 1) return rc;
    disconnect(self);
    if (unlink(self->database) != 0)
        return td_fail_errno(self->db.err, SQLITE_IOERR, self->database);
    return connect_to(self);
}

static int load(td_collection *self) {
    td_options options;
    td_summary *summary = &self->run->summary;
    td_progress progress = {report_progress, self};
    summary->has_data = false;
    int rc = td_options_parse(&options, td_text_of("{\"format\": \"ascend\", \"replace\": true}"),
                              self->db.err);
    if (rc == SQLITE_OK) rc = td_load(&self->db, self->path, &options, &progress, summary, NULL);
    td_options_free(&options);
    return rc;
}

/* Faults in the folder's setup files are ignored here: the load has either refused the collection
 * or read its export. */
static int add_folder(td_collection *self, const char *name) {
    td_raw_setup setup;
    td_error unread;
    int64_t device;
    if (!td_raw_device_of(td_text_of(name), &device)) return SQLITE_OK;
    if (td_raw_setup_read(&setup, td_text_of(self->path), device, &unread) == SQLITE_NOMEM)
        return SQLITE_NOMEM;
    return td_db_execute(&self->db, add_folder_sql,
                         TD_TUPLE(td_str(name), td_int(device), td_str(setup.job),
                                  td_str(setup.date), td_int(setup.rank), td_int(setup.pid)));
}

static int describe(td_collection *self) {
    td_folder listing;
    int rc = td_folder_list(&listing, td_text_of(self->path), self->db.err);
    if (rc == SQLITE_OK) rc = td_msprof_add_functions(&self->db);
    if (rc == SQLITE_OK) rc = td_db_script(&self->db, "%s", define_collection_sql);
    for (size_t i = 0; rc == SQLITE_OK && i < listing.count; i++)
        rc = add_folder(self, listing.names[i]);
    td_folder_free(&listing);
    return rc == SQLITE_OK ? td_db_execute(&self->db, add_missing_folders_sql, TD_EMPTY_TUPLE) : rc;
}

static int survey(td_collection *self) {
    td_raw_survey found = {.arena = &self->run->arena};
    int rc = td_raw_survey_add(&found, td_text_of(self->path));
    self->lists_outputs = !td_raw_suffices(&found);
    free(found.files.items);
    return rc;
}

int td_collection_open(td_collection *collection, bool may_write) {
    td_msprof *run = collection->run;
    const char *folder = td_msprof_format(run, "%s/sqlite", collection->path);
    collection->database = td_msprof_format(run, "%s/msprof.trend.db", folder);
    if (!folder || !collection->database) return SQLITE_NOMEM;
    bool must_keep = may_write && !run->options.clear;
    collection->is_kept = must_keep || access(collection->database, W_OK) == 0;
    int rc = must_keep ? td_path_make_folders(folder, collection->db.err) : SQLITE_OK;
    if (rc == SQLITE_OK) rc = open_database(collection);
    if (rc == SQLITE_OK) rc = load(collection);
    collection->is_outdated = rc != SQLITE_OK && rc != SQLITE_BUSY && rc != SQLITE_INTERRUPT;
    if (rc == SQLITE_OK) rc = survey(collection);
    return rc == SQLITE_OK ? describe(collection) : rc;
}

void td_collection_close(td_collection *collection) {
    disconnect(collection);
    if (!collection->is_kept || !(collection->run->options.clear || collection->is_outdated))
        return;
    /* The folder stays if anything else is in it, and a database that stays does no harm. */
    const char *folder = td_msprof_format(collection->run, "%s/sqlite", collection->path);
    if (unlink(collection->database) == 0 && folder) (void)rmdir(folder);
}

int td_collection_choose(td_collection *collection) {
    const td_msprof_options *options = &collection->run->options;
    if (options->model_id == TD_NO_INT) return SQLITE_OK;
    td_db *db = &collection->db;
    td_tuple range = TD_TUPLE(td_int(options->model_id), td_int(options->iteration_id),
                              td_int(options->iteration_count));
    sqlite3_stmt *row = NULL;
    td_text objection;
    int rc = td_db_query(db, check_iterations_sql, range, &row);
    if (rc == SQLITE_DONE) return td_db_execute(db, choose_iterations_sql, range);
    if (rc == SQLITE_ROW && (rc = td_column_text(row, 0, &objection)) == SQLITE_OK)
        rc = td_fail(db->err, SQLITE_ERROR, "%.*s", TD_QUOTE(objection));
    td_db_stop(row);
    return rc;
}
