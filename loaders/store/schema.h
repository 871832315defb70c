/* Recognizes a trenddb file, and brings it to the current format. */
#ifndef TD_SCHEMA_H
#define TD_SCHEMA_H
#include "loaders/base/db.h"

/* The format of the main database: 0 if it is empty. A foreign or newer one is an error. */
int td_schema_version(td_db *db, int64_t *version);
/* The format of the database that is attached as `schema`, or of the main one for NULL. Anything
 * but a trenddb file of a known format is an error. */
int td_schema_require(td_db *db, const char *schema, int64_t *version);
bool td_schema_is_current(int64_t version);
int64_t td_schema_current(void);
/* Creates or migrates the schema. Call it inside td_atomically. */
int td_schema_update(td_db *db);

/* Opens an empty database of the current format in memory, to look at. Its table temp.before lists
 * what format `version` had, as schema.sql says. Close it whatever the result. */
int td_model_open(td_db *model, int64_t version, td_error *err);
void td_model_close(td_db *model);

#endif
