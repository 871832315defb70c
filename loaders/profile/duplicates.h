/* Ascend writes the same kernel to several files. The other records are merged into the one from
 * the timeline, and dropped. If the timeline lacks it, the next record is kept instead. */
#ifndef TD_DUPLICATES_H
#define TD_DUPLICATES_H
#include "loaders/profile/event.h"
#include "loaders/profile/notes.h"

/* It starts out zeroed but for `notes`, `rounding_ns`, and the budget and `err` of `log`. */
typedef struct td_duplicates {
    td_notes *notes;
    int64_t rounding_ns; /* see td_profile */
    td_spool log;        /* the records that may be merged into others */
    td_spool_reader rows, reports, task_args;
    int64_t first_index; /* in the log */
    td_buffer is_merged; /* a bit for each index from there on */
    td_buffer args;
} td_duplicates;

/* Call it for every record, and seal the notes, before calling the functions below. */
int td_duplicates_index(td_duplicates *self, const td_event *event);
/* Whether the record only repeats another. Ask in the order of the records. */
int td_duplicates_is_repeat(td_duplicates *self, const td_event *event, bool *is_repeat);
/* Adds what the CSV files say of it. The texts are valid until the next call. */
int td_duplicates_merge_tables(td_duplicates *self, td_event *event);
/* Adds what communication.json says of a collective whose step is known. */
int td_duplicates_merge_report(td_duplicates *self, td_event *event);
void td_duplicates_free(td_duplicates *self);

#endif
