/* Opens someone else's SQLite file, plain or gzipped, and leaves no trace in or beside it. */
#ifndef TD_DATABASE_H
#define TD_DATABASE_H
#include "loaders/base/db.h"
#include "loaders/read/input.h"

/* The first bytes of every SQLite file. */
#define TD_SQLITE_MAGIC "SQLite format 3"

typedef struct td_database {
    td_db db;
    char *unpacked; /* the path of a temporary copy, or NULL */
} td_database;

/* Call td_database_close whatever the result. */
int td_database_open(td_database *database, const char *path, td_meter *meter, td_error *err);
void td_database_close(td_database *database);

/* Turns a failure of a statement on such a file into a fault of that file. */
int td_database_fault(int rc);

#endif
