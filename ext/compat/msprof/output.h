/* Writes the files of a collection. None appears before it is complete. */
#ifndef TD_MSPROF_OUTPUT_H
#define TD_MSPROF_OUTPUT_H
#include "ext/compat/msprof/collection.h"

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

#endif
