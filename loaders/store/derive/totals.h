/* Sums up the finished events of a profile on their way into the database, which is far cheaper
 * than reading them back. */
#ifndef TD_TALLY_H
#define TD_TALLY_H
#include "loaders/base/db.h"
#include "loaders/base/sorter.h"
#include "loaders/records/vocabulary.h"

typedef struct td_tally {
    struct td_total *open; /* those being added to, each at the place that its type gives */
    td_sorter totals;      /* those that had to make way; several may be parts of one */
    td_sorter work;        /* kernels and collectives */
} td_tally;

typedef struct td_span {
    int64_t rank, step;
    const td_symbol *type; /* with its id */
    int64_t start, dur;
} td_span;

td_tally td_tally_make(td_error *err);
/* The durations of one profile must add up to less than 2^62. */
int td_tally_add(td_tally *tally, const td_span *span);
/* Writes the rows of event_totals and step_breakdown. Nothing may be added afterwards. */
int td_tally_store(td_tally *tally, td_db *db, int64_t source);
void td_tally_free(td_tally *tally); /* leaves it empty and usable */

#endif
