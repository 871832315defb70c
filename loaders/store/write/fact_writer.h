/* Writes facts: it claims their ranks and steps, looks up their ids, and inserts them. A profile
 * that tells no rank gets one here. */
#ifndef TD_FACT_WRITER_H
#define TD_FACT_WRITER_H
#include "loaders/store/derive/totals.h"
#include "loaders/store/sources/claims.h"

typedef struct td_fact_writer {
    td_db *db;
    td_targets *targets;
    td_dictionary *texts;
    td_dictionary types, lanes;

    /* Of the current job. */
    int64_t first_id, last_id; /* the first is 0 until it has written some of a profile */
    int64_t given_rank;        /* or TD_NO_INT */
    int64_t rank;              /* of its records; TD_NO_INT if it has several, or none */
    int64_t records;
    int64_t rows[TD_TABLE_COUNT];
    td_totals totals;
} td_fact_writer;

td_fact_writer td_fact_writer_make(td_db *db, td_targets *targets, td_dictionary *texts);
void td_fact_writer_begin_job(td_fact_writer *writer);
int td_fact_writer_add(td_fact_writer *writer, td_batch *batch, td_claims *claims);
void td_fact_writer_forget(td_fact_writer *writer); /* frees all; it stays usable */

#endif
