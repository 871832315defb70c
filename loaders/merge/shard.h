/* A trenddb file that is being merged. It is only read, and does not change while it is open.
 * What is to be copied from it is noted in the temporary tables of shard.sql. */
#ifndef TD_SHARD_H
#define TD_SHARD_H
#include "loaders/read/database.h"

/* Refuses `into` itself, and all that is no trenddb file of a known format. Failures are explained
 * in the error of `into`. Call td_database_close whatever the result. */
int td_shard_open(td_database *shard, const char *path, td_db *into);
/* Empties the temporary tables, for the shard's next turn. */
int td_shard_forget_notes(td_database *shard);

/* Reads `count` columns of integers and texts, from the column `first` on. */
int td_column_fields(sqlite3_stmt *row, int first, td_field *fields, size_t count);

#endif
