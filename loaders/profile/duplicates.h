/* Ascend writes one kernel to several files. The record from the timeline takes what the others
 * add, and they are dropped; without it, the next one stands in. */
#ifndef TD_TWINS_H
#define TD_TWINS_H
#include "loaders/profile/event.h"
#include "loaders/profile/notes.h"

/* It starts out zeroed but for `notes` and the budget and `err` of `log`. */
typedef struct td_twins {
    td_notes *notes;
    td_spool log; /* the records that may be merged into others */
    td_spool_reader rows, reports, task_args;
    int64_t first_index; /* in the log */
    td_buffer is_merged; /* a bit for each index from there on */
    td_buffer args;
} td_twins;

/* Call it for every record before any of the others, which need the notes sealed. */
int td_twins_index(td_twins *twins, const td_event *event);
/* Whether the record only repeats another. Ask in the order of the records. */
int td_twins_is_repeat(td_twins *twins, const td_event *event, bool *is_repeat);
/* Adds what the CSV files say of it. The texts are valid until the next call. */
int td_twins_merge_tables(td_twins *twins, td_event *event);
/* Adds what communication.json says of a collective whose step is known. */
int td_twins_merge_report(td_twins *twins, td_event *event);
void td_twins_free(td_twins *twins);

#endif
