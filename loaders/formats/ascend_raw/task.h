/* A task as the host launched it or as a device ran it: what the stages hand to each other. */
#ifndef TD_RAW_TASK_H
#define TD_RAW_TASK_H
#include "loaders/formats/ascend_raw/queue.h"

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

/* A task as one side saw it, or a flip: CANN's word for where the task ids of a stream restart. */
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

/* The note that counts the flips queued for the task's side and stream. */
td_raw_note td_raw_flips_of(const td_raw_task *task);

/* Sets the stream and the id from the two words of a device's record, which mix their bits. */
void td_raw_unscramble(const td_raw *raw, const uint8_t *record, td_raw_task *task);
/* An event with the times and ids of a run on the current device. */
td_event td_raw_run_event(const td_raw *raw, const td_raw_task *run, int64_t kind);
/* The name of its operator, or else of its binary, or else TD_NO_TEXT. */
td_text td_raw_kernel_name(td_raw *raw, const td_raw_launch *launch);

#endif
