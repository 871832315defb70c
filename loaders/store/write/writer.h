/* Writes batches of records. It must not move once it is initialized. */
#ifndef TD_WRITER_H
#define TD_WRITER_H
#include "loaders/store/write/fact_writer.h"

typedef struct td_writer {
    td_db *db;
    td_targets targets;
    td_dictionary items, forms, texts;
    td_pending pending;
    td_rollup rollup;
    td_spans spans;
    td_fact_writer facts;
} td_writer;

void td_writer_init(td_writer *writer, td_db *db);
/* The dictionary that gives the ids of `table`, or NULL if there is none. */
td_dictionary *td_writer_dictionary(td_writer *writer, td_table_id table);
/* Takes the batch over, whatever the result. Its rows may be left pending. */
int td_writer_add(td_writer *writer, td_batch *batch, td_claims *claims);
/* Adds all that is derived from a profile, after its last batch. */
int td_writer_end_profile(td_writer *writer, td_claims *claims);
/* Forgets the pending rows and all ids, as is needed after a rollback. */
void td_writer_reset(td_writer *writer);
void td_writer_free(td_writer *writer);

#endif
