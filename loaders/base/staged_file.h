/* A file that is written under a temporary name beside its path, and renamed once it is complete.
 * A failure thus leaves whatever was at the path, and no reader sees half a file. */
#ifndef TD_STAGED_FILE_H
#define TD_STAGED_FILE_H
#include "loaders/base/error.h"

typedef struct td_staged_file {
    const char *path;
    char *temporary; /* the caller creates and writes this */
} td_staged_file;

/* Chooses the temporary name. `path` must outlive `file`. */
int td_staged_file_begin(td_staged_file *file, const char *path);
/* Puts the file in its place. */
int td_staged_file_commit(td_staged_file *file, td_error *err);
/* The same for a SQLite database. It first removes the journals of the database that it replaces,
 * which SQLite would otherwise play into the new one. */
int td_staged_file_commit_database(td_staged_file *file, td_error *err);
/* Removes the file unless it was committed. Call it whatever happened; `file` may be zeroed. */
void td_staged_file_end(td_staged_file *file);

#endif
