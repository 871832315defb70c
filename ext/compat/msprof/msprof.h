/* trend_msprof: msprof's commands. Each loads a collection into a database of its own, and runs
 * queries from ext/compat/msprof/queries/ on that. */
#ifndef TD_MSPROF_H
#define TD_MSPROF_H
#include "ext/glue/command.h"
#include "loaders/base/settings.h"
#include "loaders/store/summary.h"

/* The numbers are TD_NO_INT unless they were given. */
typedef struct td_msprof_options {
    bool cluster, clear;
    int64_t id, data_type, model_id, iteration_id, iteration_count;
    const char *format, *reports, *rule, *type;
} td_msprof_options;

/* A database that is built under a temporary name. It starts out zeroed. */
typedef struct td_new_database {
    const char *path;
    char *temporary;
    int64_t rows;
} td_new_database;

enum { TD_CLUSTER_FILES = 2 };

/* One call, over all its collections. */
typedef struct td_msprof {
    td_call *call;
    td_msprof_options options;
    const char *root; /* the folder that was named, absolute */
    char time[sizeof "YYYYMMDDhhmmss"];
    td_arena arena;

    td_buffer files, rows; /* the elements of the result's lists */
    td_summary summary;
    td_strings switched_off; /* by the file of `reports` */
    td_new_database cluster[TD_CLUSTER_FILES];
} td_msprof;

typedef struct td_collection {
    td_msprof *run;
    const char *path;
    td_db db;
    const char *database; /* its path */
    bool is_kept;         /* the database is at that path, and not a temporary one */
    bool is_outdated;     /* the load failed, so the database is of no use */
    bool lists_outputs;   /* a later load might take them for the vendor's export */
    bool was_interrupted; /* by the host's connection */
} td_collection;

/* Adds the paths of the collections at or below `run->root`. */
int td_collections_find(td_msprof *run, td_strings *paths);
/* Loads it, and defines the views of collection.sql. Close it whatever the result. */
int td_collection_open(td_collection *collection, bool may_write);
/* With `clear`, removes its database. */
void td_collection_close(td_collection *collection);
/* Narrows the view `chosen` to the iterations of the options. */
int td_collection_choose(td_collection *collection);
int td_msprof_add_functions(td_db *db);

/* A string that lasts as long as the run; NULL if memory is out. The format is sqlite3_mprintf's.
 */
const char *td_msprof_format(td_msprof *run, const char *format, ...);

/* How the rows of a query make a file. The last two take one piece of JSON from each row. */
typedef enum td_file_shape {
    TD_CSV_ROWS,
    TD_JSON_ROWS,
    TD_JSON_ELEMENTS,
    TD_JSON_MEMBERS
} td_file_shape;

/* Writes no file if there are no rows. `path` may be NULL, for a lack of memory. */
int td_collection_write(td_collection *collection, const char *path, td_file_shape shape,
                        const char *sql, const char *argument);

/* Runs `script` with the file attached as `output`. It may be called again, for any collection. */
int td_new_database_fill(td_new_database *file, td_collection *collection, const char *path,
                         const char *script);
/* If `rc` is SQLITE_OK, puts the file in its place; else discards it. Returns the outcome. */
int td_new_database_end(td_new_database *file, td_msprof *run, int rc);
/* Both at once. */
int td_collection_write_database(td_collection *collection, const char *path, const char *script);

/* What a command does with each collection. */
typedef int td_msprof_action(td_collection *collection);
td_msprof_action td_msprof_import, td_msprof_query, td_msprof_summary, td_msprof_timeline,
    td_msprof_database, td_msprof_analyze;

/* What it checks before the first. */
typedef int td_msprof_check(td_msprof *run);
td_msprof_check td_msprof_check_query, td_msprof_check_summary, td_msprof_read_reports,
    td_msprof_check_analyze;

#endif
