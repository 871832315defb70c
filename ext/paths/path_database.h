/* Opens a path as a database. A SQLite file is opened as it is. Anything else, such as a run's
 * folder, is loaded into a scratch database in $TMPDIR, which is removed again on closing.
 *
 * Call td_path_database_open, then td_path_databases_load, then td_path_database_run as often as
 * needed. Each explains a failure in `host->err`, and stops if the host is interrupted. */
#ifndef TD_PATH_DATABASE_H
#define TD_PATH_DATABASE_H
#include "ext/paths/connection.h"
#include "loaders/records/options.h"
#include "loaders/store/sources/summary.h"

/* It starts out zeroed, and must not move once it is open. */
typedef struct td_path_database {
    td_db *host;
    const char *path;
    bool is_database; /* `path` is a SQLite file, and needs no load */
    char *scratch;    /* the path of the scratch database, or NULL */
    td_connection connection;
    const td_options *load_options;
    td_summary load_summary;
} td_path_database;

/* Loads nothing yet. Call td_path_database_close whatever the result. */
int td_path_database_open(td_path_database *self, const char *path, td_db *host);
void td_path_database_close(td_path_database *self);

/* Tells, without loading, whether the path holds a certain kind of data. A database does if `query`
 * gives 1, and any other path does if it has a file of the load's `format`. */
int td_path_database_holds(td_path_database *self, const char *query, const char *format,
                           bool *holds);

/* Loads those of one or two paths that are not databases; both at once, if they are small.
 * `progress` may be NULL. */
int td_path_databases_load(td_path_database *paths, size_t count, const td_options *options,
                           const td_progress *progress);

/* Calls `work` on another thread, with a connection whose `main` is this database. */
int td_path_database_run(td_path_database *self, int (*work)(td_db *db, void *context),
                         void *context);
/* For use in such work: attaches this database to `db`. */
int td_path_database_attach(const td_path_database *self, td_db *db, const char *schema);

/* Appends the member "loads" to a JSON object: the summary of each load, with its "path". */
void td_path_databases_write_loads(const td_path_database *paths, size_t count, td_buffer *json);

#endif
