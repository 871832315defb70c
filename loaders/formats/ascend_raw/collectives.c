#include "loaders/formats/ascend_raw/collectives.h"

#include "loaders/base/number.h"
#include "loaders/formats/ascend_raw/names.h"
#include "loaders/formats/ascend_raw/owners.h"
#include "loaders/formats/ascend_raw/task.h"

static const char *const dtypes[] = {"INT8",  "INT16",  "INT32", "FP16",   "FP32",
                                     "INT64", "UINT64", "UINT8", "UINT16", "UINT32",
                                     "FP64",  "BFP16",  "INT128"};
static const char *const links[] = {"ON_CHIP", "HCCS",    "PCIE",         "ROCE",
                                    "SIO",     "HCCS_SW", "STANDARD_ROCE"};
static const char *const transports[] = {"SDMA", "RDMA", "LOCAL"};
static const char *const rdma_types[] = {"RDMA_SEND_NOTIFY", "RDMA_SEND_PAYLOAD"};
enum { RDMA = 1 };

#define TYPE_NAME(names, number)                                                                   \
    td_text_of((number) < TD_COUNT(names) ? (names)[number] : "INVALID_TYPE")

typedef struct collective {
    td_raw_task extent; /* its first run, extended to cover the runs of its master stream */
    int64_t id, ranks;
    uint64_t group;
    int64_t number; /* among the operators of its group */
} collective;

static void describe_transfer(td_raw *raw, const td_raw_transfer *transfer, td_event *event) {
    event->name = td_raw_hash_name(raw, transfer->name);
    event->src = td_known_id(transfer->src);
    event->dst = td_known_id(transfer->dst);
    if (transfer->plane != TD_RAW_NONE) event->plane = transfer->plane;
    if (transfer->bytes < TD_INT_LIMIT) event->bytes = td_known_id((int64_t)transfer->bytes);
    event->transport = TYPE_NAME(transports, transfer->transport);
    event->link_type = TYPE_NAME(links, transfer->link);
    td_raw_text_arg(raw, "notify_id", td_raw_decimal(raw, transfer->notify));
    td_raw_real_arg(raw, "duration estimated(us)", transfer->estimate_us);
    td_raw_int_arg(raw, "src rank", transfer->src);
    td_raw_int_arg(raw, "dst rank", transfer->dst);
    td_raw_text_arg(raw, "transport type", event->transport);
    td_raw_int_arg(raw, "size(Byte)", event->bytes);
    td_raw_text_arg(raw, "data type", TYPE_NAME(dtypes, transfer->dtype));
    td_raw_text_arg(raw, "link type", event->link_type);
    /* An RDMA task only posts its transfer, so its own duration tells no bandwidth. */
    if (transfer->transport == RDMA) {
        event->rdma_type = TYPE_NAME(rdma_types, transfer->rdma);
        td_raw_text_arg(raw, "rdma type", event->rdma_type);
    } else if (event->bytes != TD_NO_INT && event->dur > 0) {
        td_raw_real_arg(raw, "bandwidth(GB/s)", (double)event->bytes / (double)event->dur);
    }
}

static void add_task(td_raw *raw, collective *whole, const td_raw_task *run) {
    td_event event = td_raw_run_event(raw, run, TD_COMM_TASK);
    event.name = td_raw_type_name(raw, TD_LEVEL_RUNTIME, run->launch.type);
    event.operation = whole->id;
    event.plane = 0;
    td_raw_transfer transfer;
    if (td_raw_transfer_of(raw, run, &transfer)) {
        describe_transfer(raw, &transfer, &event);
        whole->group = transfer.group;
        whole->ranks = td_known_id(transfer.ranks);
    }
    td_raw_int_arg(raw, "stream id", run->stream);
    td_raw_int_arg(raw, "task id", run->id);
    td_raw_int_arg(raw, "batch id", run->batch);
    td_raw_int_arg(raw, "context id", run->context);
    td_raw_text_arg(raw, "task type", event.name);
    td_raw_int_arg(raw, "model id", (int64_t)run->launch.model);
    td_raw_add(raw, &event, "Communication",
               td_raw_format(raw, "Plane %lld", (long long)event.plane));
}

/* Runs on the other streams count only until the first run on the master stream. */
static void extend(td_raw_task *extent, const td_raw_task *run) {
    if (run->launch.is_master && !extent->launch.is_master) *extent = *run;
    if (run->launch.is_master != extent->launch.is_master) return;
    if (run->end > extent->end) extent->end = run->end;
    extent->is_finished &= run->is_finished;
}

static void add_collective(td_raw *raw, collective *whole) {
    const td_raw_launch *launch = &whole->extent.launch;
    td_raw_owner op = td_raw_owner_of(raw, launch->node);
    uint64_t group = op.is.is_collective ? op.is.group : whole->group;
    if (whole->number == TD_NO_INT)
        whole->number =
            td_raw_count(raw, (td_raw_note){TD_RAW_COLLECTIVES, whole->extent.device, group, 0});

    td_event event = td_raw_run_event(raw, &whole->extent, TD_COMM);
    td_text name = td_raw_hash_name(raw, launch->name);
    event.stream = event.task_id = TD_NO_INT;
    event.operation = whole->id;
    event.name = td_raw_format(raw, "%s_%03d_%lld_%u", name.data, (int)(group % 1000),
                               (long long)whole->number, whole->extent.execution);
    event.op_type = op.is.is_operator ? td_raw_hash_name(raw, op.is.op_type) : name;
    event.group = td_raw_decimal(raw, group);
    td_raw_int_arg(raw, "rank_size", whole->ranks);
    td_raw_int_arg(raw, "connection_id", launch->call);
    td_raw_int_arg(raw, "model id", (int64_t)launch->model);
    if (op.is.is_collective) {
        td_raw_text_arg(raw, "data_type", TYPE_NAME(dtypes, op.is.dtype));
        td_raw_text_arg(raw, "alg_type", td_raw_hash_name(raw, op.is.algorithm));
        td_raw_int_arg(raw, "count", (int64_t)op.is.count);
    }
    td_raw_add(raw, &event, "Communication",
               td_raw_format(raw, "Group %s Communication", td_raw_hash_name(raw, group).data));
}

void td_raw_add_collectives(td_raw *raw, td_raw_queue *runs) {
    collective whole = {.id = TD_NO_INT};
    for (td_raw_task run; td_raw_take(runs, &run); td_raw_release(raw)) {
        bool is_same_op = whole.id != TD_NO_INT && run.launch.call == whole.extent.launch.call;
        if (!is_same_op || run.execution != whole.extent.execution) {
            if (whole.id != TD_NO_INT) add_collective(raw, &whole);
            whole = (collective){run, raw->next_id++, TD_NO_INT, 0,
                                 is_same_op ? whole.number : TD_NO_INT};
        }
        extend(&whole.extent, &run);
        add_task(raw, &whole, &run);
    }
    if (whole.id != TD_NO_INT) add_collective(raw, &whole);
}
