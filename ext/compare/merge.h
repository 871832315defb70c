/* Goes through two paired sequences together, in the target's order. What only the golden has comes
 * where the golden ran it. */
#ifndef TD_MERGE_H
#define TD_MERGE_H
#include "ext/compare/match.h"
#include "ext/compare/pairing.h"
#include "ext/compare/schedule.h"

typedef struct td_merge {
    td_meeting meeting;
    td_sequence target, golden;
    td_pairing pairing;
    int32_t next, golden_next; /* ops */
    int64_t ordinal;
} td_merge;

/* Reads and pairs both sides of `meeting`. Call td_merge_close whatever the result. */
int td_merge_open(td_merge *merge, td_run *target, td_run *golden, td_meeting meeting,
                  td_compare_options *options);
/* The next op that has leaves, in `arena`, and not yet measured: SQLITE_ROW or SQLITE_DONE. */
int td_merge_next(td_merge *merge, td_arena *arena, td_op_matches *call);
void td_merge_close(td_merge *merge); /* leaves it zeroed, and so at its end */

#endif
