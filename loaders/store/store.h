/* Takes the files of one load into the database, each whole or not at all. It runs on the calling
 * thread, inside td_atomically. */
#ifndef TD_STORE_H
#define TD_STORE_H
#include "loaders/store/write/writer.h"

/* Where the batches of a job come from. `next` returns SQLITE_ROW with a batch, which the store
 * frees; then SQLITE_DONE with a report for each of the job's files. */
typedef struct td_batch_source {
    int (*next)(void *context, td_batch **batch, td_report **reports);
    void *context;
} td_batch_source;

typedef struct td_store {
    td_db *db;
    td_sources sources;
    td_sweeper sweeper;
    td_writer writer;
    const td_job *previous;
    int64_t rows_at_savepoint; /* that the rollup had been told of */
    int64_t first_new_event;   /* INT64_MAX until a profile is added */
} td_store;

/* The store must not move afterwards. */
void td_store_init(td_store *store, td_db *db, const td_options *options, td_summary *summary);
/* Stores the batches of `job`, and how its reading went. */
int td_store_job(td_store *store, const td_job *job, td_batch_source batches);
/* Notes that a profile has been added, with events from that id on. */
void td_store_note_new_events(td_store *store, int64_t first_id);
/* Writes what is still pending, and updates all that is derived. */
int td_store_finish(td_store *store);
void td_store_free(td_store *store);

#endif
