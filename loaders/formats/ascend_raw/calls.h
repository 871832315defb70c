/* api_event: the calls of the host's APIs. */
#ifndef TD_RAW_CALLS_H
#define TD_RAW_CALLS_H
#include "loaders/formats/ascend_raw/queue.h"

typedef struct td_raw_call {
    int64_t id;
    uint64_t begin, end;
    uint64_t item; /* the hash of an operator's name, or a model's id */
    uint32_t level, type, thread;
    bool is_pair; /* of two records, one for each end */
} td_raw_call;

/* Adds the API calls, and queues those that last under {thread, begin}, the outer ones first. */
void td_raw_read_calls(td_raw *raw, td_raw_queue *spans);

#endif
