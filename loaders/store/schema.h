/* Recognizes a trenddb file, and brings it to the current format. */
#ifndef TD_SCHEMA_H
#define TD_SCHEMA_H
#include "loaders/base/db.h"

/* The format of the main database: 0 if it is empty. A foreign or newer one is an error. */
int td_schema_version(td_db *db, int64_t *version);
/* As above, but an empty database is an error too. */
int td_schema_require(td_db *db);
/* Creates or migrates the schema. Call it inside td_atomically. */
int td_schema_update(td_db *db);

#endif
