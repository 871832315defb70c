/* All-or-nothing writes from inside a SQL function, whether or not the host has a transaction
 * open. */
#ifndef TD_TRANSACTION_H
#define TD_TRANSACTION_H
#include "loaders/base/db.h"

typedef int td_work(td_db *db, void *context);

/* Takes the write lock, runs `work`, and keeps its changes only if it returns SQLITE_OK. A foreign
 * database is refused untouched. The statements of `db` are finalized on return. */
int td_atomically(td_db *db, td_work *work, void *context);

/* Switches the file to write-ahead logging. Call it before td_atomically. */
int td_use_wal(td_db *db, bool *has_switched);
void td_leave_wal(td_db *db);
/* Copies the write-ahead log, if there is one, into the file, so that the next write starts it
 * afresh. It waits for nobody and takes no write lock. td_atomically ends with it. */
void td_checkpoint_wal(td_db *db);

#endif
