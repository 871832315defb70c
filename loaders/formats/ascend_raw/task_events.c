#include "loaders/formats/ascend_raw/task_events.h"

#include "loaders/formats/ascend_raw/metrics.h"
#include "loaders/formats/ascend_raw/names.h"
#include "loaders/formats/ascend_raw/owners.h"
#include "loaders/formats/ascend_raw/task.h"

enum { WRITE_BACK = 3, FFTS_PLUS = 6, HCCL = 9, INVALID = 11 };
enum { INPUT, OUTPUT };
enum { DIMS = 8, PLACE_HOLDER = 3 };

static const char *const cores[] = {"AI_CORE", "AI_CPU",  "AI_VECTOR_CORE", "WRITE_BACK",
                                    "MIX_AIC", "MIX_AIV", "FFTS_PLUS",      "DSA_SQE",
                                    "DVPP",    "HCCL",    "FUSION",         "INVALID"};

static const char *const dtypes[] = {
    [0] = "FLOAT",        [1] = "FLOAT16",         [2] = "INT8",
    [3] = "INT32",        [4] = "UINT8",           [6] = "INT16",
    [7] = "UINT16",       [8] = "UINT32",          [9] = "INT64",
    [10] = "UINT64",      [11] = "DOUBLE",         [12] = "BOOL",
    [13] = "STRING",      [16] = "COMPLEX64",      [17] = "COMPLEX128",
    [27] = "DT_BF16",     [28] = "DT_UNDEFINED",   [29] = "DT_INT4",
    [34] = "DT_HIFLOAT8", [35] = "DT_FLOAT8_E5M2", [36] = "DT_FLOAT8_E4M3FN",
};

static const char *const formats[] = {
    [0] = "NCHW",          [1] = "NHWC",   [2] = "ND",          [3] = "NC1HWC0", [4] = "FRACTAL_Z",
    [16] = "HWCN",         [27] = "NDHWC", [29] = "FRACTAL_NZ", [30] = "NCDHW",  [32] = "NDC1HWC0",
    [33] = "FRACTAL_Z_3D", [42] = "NULL",  [47] = "NCL",
};

/* A tensor is its direction, format, dtype and dims, of 4 bytes each. */
typedef void tensor_writer(td_raw *raw, const uint8_t *tensor, td_buffer *out);

static void write_shape(td_raw *raw, const uint8_t *tensor, td_buffer *out) {
    (void)raw;
    size_t start = out->size;
    for (size_t i = 0; i < DIMS; i++) {
        uint32_t dim = td_u32(tensor + 12 + 4 * i);
        if (dim == 0) continue;
        if (out->size > start) td_buffer_add_char(out, ',');
        td_buffer_add_int(out, dim);
    }
}

static void write_dtype(td_raw *raw, const uint8_t *tensor, td_buffer *out) {
    td_buffer_add(out, TD_RAW_NAMED(raw, dtypes, td_u32(tensor + 8)));
}

static void write_format(td_raw *raw, const uint8_t *tensor, td_buffer *out) {
    if (td_u32(tensor + 4) == TD_RAW_NONE) {
        td_buffer_add_string(out, "UNDEFINED");
        return;
    }
    td_buffer_add(out, TD_RAW_NAMED(raw, formats, tensor[4]));
    if (td_u16(tensor + 5) == 0) return;
    td_buffer_add_char(out, ':');
    td_buffer_add_int(out, td_u16(tensor + 5));
}

/* With ';' between the tensors; TD_NO_TEXT if there are none. */
static td_text list_tensors(td_raw *raw, td_text tensors, uint32_t direction,
                            tensor_writer *write) {
    td_buffer list = {0};
    for (size_t at = 0; at < tensors.size; at += TD_RAW_TENSOR_BYTES) {
        const uint8_t *tensor = (const uint8_t *)tensors.data + at;
        if (td_u32(tensor) != direction) continue;
        write(raw, tensor, &list);
        td_buffer_add_char(&list, ';');
    }
    td_raw_check(raw, td_buffer_status(&list));
    td_text text =
        list.size > 0 ? td_raw_keep(raw, (td_text){list.data, list.size - 1}) : TD_NO_TEXT;
    td_buffer_free(&list);
    return text;
}

static void describe_tensors(td_raw *raw, td_text tensors, td_event *event) {
    event->shapes = list_tensors(raw, tensors, INPUT, write_shape);
    event->dtypes = list_tensors(raw, tensors, INPUT, write_dtype);
    td_raw_text_arg(raw, "Input Formats", list_tensors(raw, tensors, INPUT, write_format));
    td_raw_text_arg(raw, "Output Shapes", list_tensors(raw, tensors, OUTPUT, write_shape));
    td_raw_text_arg(raw, "Output Data Types", list_tensors(raw, tensors, OUTPUT, write_dtype));
    td_raw_text_arg(raw, "Output Formats", list_tensors(raw, tensors, OUTPUT, write_format));
}

/* For a kernel that no operator describes. */
static td_text core_of_type(td_text type) {
    if (td_text_is(type, "KERNEL_AICORE")) return td_text_of("AI_CORE");
    if (td_text_is(type, "KERNEL_AIVEC")) return td_text_of("AI_VECTOR_CORE");
    if (td_text_is(type, "KERNEL_AICPU")) return td_text_of("AI_CPU");
    td_text_cut_prefix(&type, "KERNEL_");
    return type;
}

static int64_t kind_of_core(uint32_t core) {
    if (core == WRITE_BACK || core == FFTS_PLUS || core == INVALID) return TD_OTHER;
    return core == HCCL ? TD_COMM : TD_KERNEL;
}

static void describe_kernel(td_raw *raw, const td_raw_launch *launch, td_text type,
                            td_event *event) {
    td_raw_owner op = td_raw_owner_of(raw, raw->device.is_level0 ? TD_NO_INT : launch->node);
    event->name = td_raw_kernel_name(raw, launch);
    event->kind = kind_of_core(op.is.core);
    if (!raw->device.is_level0) {
        bool is_static = op.is.is_operator ? op.is.is_static : launch->is_static;
        event->op_type = op.is.is_operator ? td_raw_hash_name(raw, op.is.op_type) : event->name;
        event->core = op.is.is_operator ? TD_RAW_NAMED(raw, cores, op.is.core) : core_of_type(type);
        td_raw_text_arg(raw, "OP State", td_text_of(is_static ? "static" : "dynamic"));
    }
    td_raw_int_arg(raw, "Block Num", op.is.blocks);
    td_raw_int_arg(raw, "Mix Block Num", op.is.mix_blocks);
    if (op.is.is_operator)
        td_raw_text_arg(raw, "HF32 Eligible", td_text_of(op.is.is_hf32 ? "YES" : "NO"));
    describe_tensors(raw, op.tensors, event);
    if (event->start != TD_NO_INT && event->dur != TD_NO_INT &&
        event->start + event->dur < raw->device.begin_ns)
        event->kind = TD_OTHER; /* it is left over from before the collection */
}

static td_text type_of(td_raw *raw, const td_raw_task *run) {
    if (run->launch.is_known) return td_raw_type_name(raw, TD_LEVEL_RUNTIME, run->launch.type);
    return td_text_of(run->entry_type == PLACE_HOLDER ? "PLACE_HOLDER_SQE" : "UNKNOWN");
}

void td_raw_add_task(td_raw *raw, const td_raw_task *run, const td_raw_counts *counts) {
    const td_raw_launch *launch = &run->launch;
    td_text type = type_of(raw, run);
    td_event event =
        td_raw_run_event(raw, run, td_text_starts_with(type, "MEMCPY") ? TD_COPY : TD_OTHER);
    event.name = type;
    if (launch->is_kernel) describe_kernel(raw, launch, type, &event);
    td_raw_int_arg(raw, "Model Id", launch->is_known ? (int64_t)launch->model : TD_RAW_NONE);
    td_raw_text_arg(raw, "Task Type", event.core.data ? event.core : type);
    td_raw_int_arg(raw, "Physic Stream Id", run->stream);
    td_raw_int_arg(raw, "Task Id", run->id);
    td_raw_int_arg(raw, "Batch Id", run->batch);
    td_raw_int_arg(raw, "Subtask Id", run->context);
    td_raw_int_arg(raw, "connection_id",
                   launch->is_known && launch->call != TD_NO_INT ? launch->call : -1);
    if (launch->binary) td_raw_text_arg(raw, "kernel_name", td_raw_find_hash(raw, launch->binary));
    td_raw_metric_args(raw, counts, event.dur);
    td_raw_add(raw, &event, "Ascend Hardware", td_raw_format(raw, "Stream %d", run->stream));
}
