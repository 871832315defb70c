/* The stages of decoding, and what they hand to each other.
 *
 *   calls.c   API calls ---> owners.c  what each call launched --+
 *                                                                +--> join.c --> tasks.c
 *   steps.c   flips -------> runs.c    what the device ran ------+      ^    \-> collectives.c
 *      \----> marks.c                                             counters.c <-- power.c
 */
#ifndef TD_RAW_STAGES_H
#define TD_RAW_STAGES_H
#include "loaders/formats/ascend_raw/queue.h"
#include "loaders/formats/ascend_raw/stream.h"

typedef struct td_raw_call {
    int64_t id;
    uint64_t begin, end;
    uint64_t item; /* the hash of an operator's name, or a model's id */
    uint32_t level, type, thread;
    bool is_pair; /* of two records, one for each end */
} td_raw_call;

/* Adds the API calls, and queues those that last under {thread, begin}, the outer ones first. */
void td_raw_read_calls(td_raw *raw, td_raw_queue *spans);

/* What the host knows of a task. The ids are those of calls, or TD_NO_INT. */
typedef struct td_raw_launch {
    int64_t node, communication; /* its owners at those levels */
    int64_t call;                /* the one that launched it */
    uint64_t stamp;              /* the begin of its operator */
    uint64_t name, binary;       /* hashes: of its operator, and of the kernel or 0 */
    uint64_t type, model;
    uint32_t ordinal; /* among the tasks of its owner */
    bool is_known, is_kernel, is_mix, is_aicpu, is_master, is_static;
} td_raw_launch;

typedef enum td_raw_side { TD_LAUNCHED, TD_RAN } td_raw_side;

/* A task as one side saw it, or a flip: there the task ids of its stream come round again. */
typedef struct td_raw_task {
    uint64_t start, end; /* a stamp of the host, or ticks of the device */
    uint32_t context, batch;
    uint32_t execution; /* counts the runs of one launch from 1 */
    uint16_t device, stream, id;
    uint8_t side, entry_type;
    bool is_finished, is_flip, is_wrap;
    td_raw_launch launch;
} td_raw_task;

/* The flip number of a stream that is destroyed; any other is that of a wrap. */
enum { TD_RAW_DESTROYED = 65535 };

/* Queues a task or a flip for td_raw_join, under a key that begins with device << 16 | stream. */
void td_raw_queue_task(td_raw_queue *tasks, const td_raw_task *task);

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

/* The rest concern the device in hand. */

/* Adds its steps and iterations, notes its side of the marks, and queues its flips. */
void td_raw_read_steps(td_raw *raw, td_raw_queue *runs);
void td_raw_read_runs(td_raw *raw, td_raw_queue *runs);
/* Sets the stream and the id from the two words that hold them scrambled. */
void td_raw_unscramble(const td_raw *raw, const uint8_t *record, td_raw_task *task);

typedef struct td_raw_counts {
    bool is_present;
    struct td_raw_core_counts {
        double cycles, counts[TD_RAW_COUNTERS];
    } cores[TD_CORE_KINDS];
    uint32_t blocks[TD_CORE_KINDS];
    double mhz;
} td_raw_counts;

typedef struct td_raw_frequencies {
    struct td_raw_sample *samples;
    size_t count, capacity;
    double nominal_mhz;
    bool has_zero;
} td_raw_frequencies;

/* Adds the samples of frequency and voltage, and returns the former. Free its `samples`. */
td_raw_frequencies td_raw_read_power(td_raw *raw);
double td_raw_mhz_at(const td_raw_frequencies *frequencies, uint64_t tick);

typedef struct td_raw_counters {
    td_raw *raw;
    td_raw_queue kernels, blocks;
    td_raw_frequencies frequencies;
} td_raw_counters;

void td_raw_counters_read(td_raw_counters *counters, td_raw *raw);
/* The counts of a kernel's run. Ask in the order of stream, id, context and time. */
td_raw_counts td_raw_counters_take(td_raw_counters *counters, const td_raw_task *run,
                                   const td_raw_owner *op);
void td_raw_counters_free(td_raw_counters *counters);
/* Adds the vendor's figures, under the names of its columns, to the args. */
void td_raw_metric_args(td_raw *raw, const td_raw_counts *counts, int64_t duration);

/* Gives each run its launch, and adds them all. */
void td_raw_join(td_raw *raw, td_raw_queue *launches, td_raw_queue *runs);
/* An event with the times and ids of a run. */
td_event td_raw_run_event(const td_raw *raw, const td_raw_task *run, int64_t kind);
td_text td_raw_kernel_name(td_raw *raw, const td_raw_launch *launch);
void td_raw_add_task(td_raw *raw, const td_raw_task *run, const td_raw_counts *counts);
/* The runs come by operator, execution and time. */
void td_raw_add_collectives(td_raw *raw, td_raw_queue *runs);

/* After the last device. */
void td_raw_read_marks(td_raw *raw);

#endif
