/* One step of all ranks, as a graph: their points, and the operations at which they meet. */
#ifndef TD_STRAGGLERS_STEP_H
#define TD_STRAGGLERS_STEP_H
#include "ext/profile/stragglers/job.h"

typedef struct td_step_point {
    td_own_time before;
    int call;
    bool is_end;
} td_step_point;

typedef struct td_step_call {
    td_comm_call is;
    int nth;       /* among the rank's collectives, or among its sends and receives */
    int operation; /* or TD_NONE, until it is matched */
} td_step_call;

/* A collective or a transfer: the calls of all ranks that take part. */
typedef struct td_operation {
    int calls;
    int first_call, second_call; /* of a transfer, the sender's is first */
    double transfer;             /* its shortest call, which waited for nobody */
    double excess;               /* what a slow link added to that */
} td_operation;

/* Starts out zeroed, and is used again for each step. */
typedef struct td_step_graph {
    td_rank_step *ranks; /* part of the job's rank_steps */
    int rank_count;
    td_step_point *points; /* those of each of `ranks` in turn */
    td_step_call *calls;
    td_operation *operations;
    int point_count, call_count, operation_count;
    size_t point_capacity, call_capacity, operation_capacity;
} td_step_graph;

/* Reads the next step, whose rank_steps begin at `first`. Its calls are not yet matched. */
int td_step_graph_read(td_step_graph *step, td_job_model *job, size_t first);
/* Puts `call` into the operation of `partner`, or into a new one if that is TD_NONE. */
void td_step_graph_join(td_step_graph *step, int call, int partner);
/* Whether it has the calls of all its ranks, as far as their number is known. */
bool td_operation_is_whole(const td_step_graph *step, const td_operation *operation);
void td_step_graph_free(td_step_graph *step);

#endif
