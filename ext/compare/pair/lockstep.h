/* Goes through two paired sequences together, in the target's order. What only the golden has comes
 * where the golden ran it. */
#ifndef TD_LOCKSTEP_H
#define TD_LOCKSTEP_H
#include "ext/compare/pair/match.h"
#include "ext/compare/pair/pairing.h"
#include "ext/compare/pair/schedule.h"

typedef struct td_lockstep {
    td_dump_pair dump_pair;
    td_sequence target, golden;
    td_pairing pairing;
    int32_t next, golden_next; /* ops */
    int64_t ordinal;
} td_lockstep;

/* Reads and pairs both sides of `dump_pair`. Call td_lockstep_close whatever the result. */
int td_lockstep_open(td_lockstep *self, td_run *target, td_run *golden, td_dump_pair dump_pair,
                     td_compare_options *options);
/* The next op that has leaves, in `arena`, and not yet measured: SQLITE_ROW or SQLITE_DONE. */
int td_lockstep_next(td_lockstep *self, td_arena *arena, td_op_matches *call);
void td_lockstep_close(td_lockstep *self); /* leaves it zeroed, and so at its end */

#endif
