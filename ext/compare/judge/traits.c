#include "ext/compare/judge/traits.h"

#include "ext/compare/input/argument.h"
#include "ext/scalars/ops.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_api(const td_op *op, const char *const *names) {
    return td_text_is_among(td_op_api(op->key), names);
}

bool td_op_sums(const td_op *op) {
    return op->direction == TD_FORWARD &&
           is_api(op, NAMES("add", "all_reduce", "cumsum", "dot", "iadd", "isub", "radd", "reduce",
                            "reduce_scatter", "reduce_scatter_tensor", "rsub", "sub", "sum"));
}

bool td_op_averages(const td_op *op) {
    return op->direction == TD_FORWARD && is_api(op, NAMES("mean"));
}

bool td_op_has_threshold(const td_op *op) {
    if (op->direction != TD_BACKWARD) return false;
    if (td_dump_key_is_module(op->key))
        return td_text_has(op->key, "ReLU") || td_text_has(op->key, "MaxPool");
    td_text api = td_op_api(op->key);
    return td_text_has(api, "relu") || td_text_has(api, "max_pool") ||
           td_text_starts_with(api, "clamp") ||
           is_api(op, NAMES("abs", "amax", "amin", "clip", "hardtanh", "l1_loss", "max", "maximum",
                            "min", "minimum", "threshold"));
}

static bool has_any(td_text text, const char *const *parts) {
    for (; *parts; parts++)
        if (td_text_has(text, *parts)) return true;
    return false;
}

bool td_op_chooses(const td_op *op) {
    if (op->direction != TD_FORWARD) return false;
    if (td_dump_key_is_module(op->key)) return has_any(op->key, NAMES("Router", "expert"));
    return has_any(td_op_api(op->key), NAMES("topk", "top_k")) ||
           is_api(op, NAMES("argmax", "argsort", "sort"));
}

bool td_op_is_activation(const td_op *op) {
    if (!td_dump_key_is_module(op->key)) return is_api(op, NAMES("gelu", "mish", "silu"));
    return has_any(td_op_class_name(op),
                   NAMES("Activation", "GELU", "Gelu", "Mish", "SiLU", "Silu", "Swish"));
}

bool td_op_is_asynchronous(const td_op *op) {
    for (const td_leaf *leaf = op->leaves; leaf < op->leaves + op->count; leaf++)
        if (td_text_ends_with(leaf->name, ".async_op")) return td_text_is(leaf->text, "True");
    return is_api(op, NAMES("irecv", "batch_isend_irecv"));
}

bool td_op_broadcasts(const td_op *op) {
    return is_api(op, NAMES("broadcast"));
}

bool td_op_writes_part(const td_op *op) {
    return is_api(op, NAMES("index_copy", "index_put", "setitem"));
}

bool td_op_receives(const td_op *op) {
    return is_api(op, NAMES("recv", "irecv", "batch_isend_irecv"));
}

bool td_op_is_random(const td_op *op) {
    td_text api = td_op_api(op->key);
    if (op->direction != TD_FORWARD) return false;
    return td_text_has(op->key, ".Dropout.") || td_text_has(api, "dropout") ||
           td_text_starts_with(api, "rand") ||
           is_api(op, NAMES("bernoulli", "exponential", "multinomial", "normal", "uniform"));
}

bool td_op_takes_weight(const td_op *op, const td_leaf *leaf) {
    td_text place = td_leaf_place(op, leaf), api = td_op_api(op->key);
    if (leaf->role == TD_PARAMETER ||
        td_text_is_among(place, NAMES(".input.weight", ".input.bias")))
        return true;
    if (op->direction != TD_FORWARD || td_leaf_is_discrete(leaf)) return false;
    if (td_text_is(api, "addmm")) return !td_text_is(place, ".input.1");
    if (td_text_is(place, ".input.0")) return false;
    if (is_api(op, NAMES("matmul", "mm"))) return leaf->requires_grad != 0;
    return is_api(op, NAMES("dense", "embedding", "linear", "prelu")) ||
           td_text_starts_with(api, "conv") || td_text_ends_with(api, "_norm");
}

bool td_leaf_is_incidental(const td_op *op, const td_leaf *leaf) {
    if (leaf->is_tensor) return false;
    if (td_argument_is_peer(leaf) || td_dtype_find(leaf->text)) return true;
    td_text device = leaf->text;
    if (td_text_is_among(td_text_take_first(&device, ':'),
                         NAMES("Ascend", "CPU", "GPU", "cpu", "cuda", "npu")))
        return true;
    /* Ascend's fused operators return the state of their random numbers as plain integers. */
    return td_is_result(leaf->role) &&
           (td_text_starts_with(op->key, "NPU.") ||
            is_api(op, NAMES("data_ptr", "element_size", "get_device")));
}
