/* Sums up the finished events of a profile on their way into the database, which is far cheaper
 * than reading them back: by type for event_totals, and into computing, communication and
 * idleness for step_breakdown. */
#ifndef TD_STORE_TOTALS_H
#define TD_STORE_TOTALS_H
#include "loaders/base/db.h"
#include "loaders/base/sorter.h"
#include "loaders/records/profile_info.h"
#include "loaders/records/vocabulary.h"

typedef struct td_totals {
    struct td_total *open; /* those being added to, in a slot chosen by their type */
    td_sorter parts;       /* those that another pushed out; several may be parts of one */
    td_sorter work;        /* kernels and collectives */
} td_totals;

typedef struct td_finished_event {
    int64_t rank, step;
    const td_symbol *type; /* with its id */
    int64_t start, dur;
} td_finished_event;

td_totals td_totals_make(td_error *err);
/* The durations of one profile must add up to less than 2^62. */
int td_totals_add(td_totals *totals, const td_finished_event *event);
/* Writes the rows of event_totals and step_breakdown. Nothing may be added afterwards. */
int td_totals_store(td_totals *totals, td_db *db, int64_t source, const td_profile_info *profile);
void td_totals_free(td_totals *totals); /* leaves it empty and usable */

#endif
