/* Queries on databases that the caller names by their schemas. */
#ifndef TD_ATTACHED_H
#define TD_ATTACHED_H
#include "loaders/base/db.h"

/* Fails unless a trenddb file is attached as `schema`, which may be NULL. */
int td_attached_require(td_db *db, const char *schema);
/* As td_db_query. In `sql`, {1} stands for the first of `schemas`, {2} for the second and so on. */
int td_attached_query(td_db *db, const char *sql, const char *const *schemas, td_tuple arguments,
                      sqlite3_stmt **row);

#endif
