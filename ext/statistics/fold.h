/* A queue of rows that gives a summary of them, such as a variance, in amortised constant time.
 * Summaries are merged and never subtracted, so a removed row leaves no rounding error behind. */
#ifndef TD_FOLD_H
#define TD_FOLD_H
#include "ext/statistics/wide.h"
#include "loaders/base/buffer.h"

/* Room for any summary. */
typedef struct td_any_summary {
    td_wide room[10];
} td_any_summary;

typedef struct td_fold_rules {
    size_t row_width; /* in numbers */
    size_t summary_size;
    void (*summarize)(void *summary, const td_wide *row);
    /* Extends `summary` by the rows that follow it. Must be associative. */
    void (*merge)(void *summary, const void *following);
} td_fold_rules;

/* Two stacks, back to back. Starts out zeroed, and takes the same rules in every call. */
typedef struct td_fold {
    td_buffer older; /* for each row, the summary from it to the bottom; oldest on top */
    td_buffer newer; /* the rows added since `older` was filled; newest on top */
    td_any_summary of_newer;
} td_fold;

/* Each returns false if memory is out. */
bool td_fold_push(td_fold *fold, const td_fold_rules *rules, const td_wide *row);
bool td_fold_pop(td_fold *fold, const td_fold_rules *rules); /* the oldest row, if there is one */

/* Fills `summary`, unless the queue is empty, and says whether it did. */
bool td_fold_summary(const td_fold *fold, const td_fold_rules *rules, void *summary);
void td_fold_free(td_fold *fold);

#endif
