/* Compares two runs an op at a time: pairs, measures and judges. */
#ifndef TD_COMPARISON_H
#define TD_COMPARISON_H
#include "ext/compare/judge/metrics.h"
#include "ext/compare/judge/verdict.h"
#include "ext/compare/pair/lockstep.h"

typedef struct td_comparison {
    td_compare_options options; /* its mode is the one in use */
    td_checksum_use checksums;
    td_run target, golden;
    td_schedule schedule;
    size_t next_pair;
    td_lockstep lockstep;
    td_judge judge;

    /* Ops are taken in batches, so that many tensor files can be read at once. */
    td_arena arena;
    td_op_matches *batch;
    size_t batch_size, batch_capacity, next_in_batch;
    td_tensor_pair *files;
    size_t file_count;
} td_comparison;

/* Reads the options. Call td_comparison_close whatever the result. */
int td_comparison_init(td_comparison *self, td_text options, bool may_write, td_error *err);
/* `schemas` names the target and the golden. The names must outlive the comparison. */
int td_comparison_open(td_comparison *self, td_db *db, const char *const schemas[2]);
void td_comparison_close(td_comparison *self);

/* These return SQLITE_ROW or SQLITE_DONE. The first moves to the next rank and step, which is read
 * only if the second is called. An op is valid until the next call of either. */
int td_comparison_next_dump_pair(td_comparison *self, td_dump_pair *dump_pair);
int td_comparison_next_op(td_comparison *self, const td_op_matches **call);

#endif
