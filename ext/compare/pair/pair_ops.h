/* Pairs ops: by name and call number, or by alignment when those numbers have shifted. */
#ifndef TD_PAIR_OPS_H
#define TD_PAIR_OPS_H
#include "ext/compare/pair/outline.h"

/* Gives the ops their partners, by any method but the fuzzy one. `run` is watched for an interrupt.
 */
int td_pair_all_ops(td_outline *target, td_outline *golden, const td_compare_options *options,
                    td_run *run, bool *was_aligned);

#endif
