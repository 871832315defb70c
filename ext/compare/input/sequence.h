/* The ops of one rank and step, in the order of execution. They are kept in a spool, so that only
 * a small index of them has to fit in memory. It starts out zeroed. */
#ifndef TD_SEQUENCE_H
#define TD_SEQUENCE_H
#include "ext/compare/input/run.h"
#include "loaders/base/spool.h"

typedef struct td_sequence {
    td_run *run;
    struct td_stored_op *ops;
    size_t count, capacity;
    size_t leaf_count;
    td_spool spool;
    td_spool_reader reader;
} td_sequence;

void td_sequence_free(td_sequence *sequence); /* leaves it zeroed */

/* `time` orders the ops; those of the same time keep the order in which they were added. */
int td_sequence_add(td_sequence *sequence, const td_op *op, int64_t time);
void td_sequence_sort(td_sequence *sequence);
/* Copies an op, with its leaves and their texts, into `arena`. */
int td_sequence_get(td_sequence *sequence, size_t index, td_arena *arena, td_op **copy);

/* Calls `visit` for each op in turn. The op lives until that returns. */
typedef int td_op_visitor(void *context, size_t index, const td_op *op);
int td_sequence_visit(td_sequence *sequence, td_op_visitor *visit, void *context);

#endif
