/* A host record does not name the call that it describes. That call, its owner, is the innermost
 * one of a given level that was running on its thread. One sweep over each thread finds them
 * all. */
#ifndef TD_RAW_OWNERS_H
#define TD_RAW_OWNERS_H
#include "loaders/formats/ascend_raw/task.h"

/* What was attached to a call. */
typedef struct td_raw_owner {
    struct td_raw_description {
        bool is_operator, is_static, is_hf32; /* node_basic_info */
        uint32_t core, blocks, mix_blocks;
        uint64_t op_type;
        bool is_collective; /* hccl_op_info */
        uint8_t dtype;
        uint64_t algorithm, count, group;
    } is;
    td_text contexts; /* of 4 bytes each, as recorded */
    td_text tensors;  /* of TD_RAW_TENSOR_BYTES each */
} td_raw_owner;

enum { TD_RAW_TENSOR_BYTES = 44 };

/* An hccl_info. */
typedef struct td_raw_transfer {
    uint64_t name, group, notify, bytes;
    uint32_t src, dst, ranks, plane, dtype, link, transport, rdma;
    double estimate_us;
} td_raw_transfer;

/* Attaches the host's records to the `spans` around them, and queues the tasks of all devices. */
void td_raw_find_owners(td_raw *raw, td_raw_queue *spans, td_raw_queue *launches);
/* All is zero for a call that has nothing attached, and for TD_NO_INT. */
td_raw_owner td_raw_owner_of(td_raw *raw, int64_t call);
bool td_raw_transfer_of(td_raw *raw, const td_raw_task *task, td_raw_transfer *transfer);

#endif
