/* The entries of a dump (ops), and the values in them (leaves). */
#ifndef TD_LEAF_H
#define TD_LEAF_H
#include "loaders/names/dtype.h"
#include "loaders/names/dump_key.h"
#include "loaders/records/values.h"

enum { TD_LEAF_STATISTICS = TD_MEAN + 1 };

/* In the order in which msprobe lists an entry's values. */
typedef enum td_role { TD_INPUT, TD_PARAMETER, TD_OUTPUT, TD_GRAD, TD_SAVED } td_role;

/* What msprobe calls an item: a tensor, or any other value that is not a container. */
typedef struct td_leaf {
    td_text name;
    td_text dtype, shape;          /* as msprobe would print them, but a shape has no spaces */
    td_text text;                  /* a plain value as Python prints it, if any */
    td_text checksum, file;        /* of a tensor, if the dump has them */
    const td_dtype *type;          /* NULL unless it is a tensor of a known type */
    double count;                  /* of its elements */
    double of[TD_LEAF_STATISTICS]; /* by td_statistic; a plain number fills all four */
    td_statistic_set known;        /* those that were computed, and may be NaN */
    int32_t position;              /* among the values of its entry, in the file */
    int8_t requires_grad;          /* -1 if the dump does not say */
    td_role role;
    bool is_tensor;
} td_leaf;

typedef struct td_op {
    td_text key, parent;
    td_direction direction;
    bool is_static; /* a launch in a static graph, whose key has no call number */
    int64_t seq, source_id, stack_id;
    int64_t task; /* of such a launch */
    td_leaf *leaves;
    size_t count;
} td_op;

static inline bool td_is_result(td_role role) {
    return role >= TD_OUTPUT;
}

static inline bool td_op_is_gradient(const td_op *op) {
    return op->direction == TD_BACKWARD || op->direction == TD_PARAMETERS_GRAD;
}

/* The module that an op is, or else the one that it ran in. */
static inline td_text td_op_module(const td_op *op) {
    return td_dump_key_is_module(op->key) ? op->key : op->parent;
}

/* The name of a leaf within its op, such as ".input.0". */
static inline td_text td_leaf_place(const td_op *op, const td_leaf *leaf) {
    return td_text_between(leaf->name.data + op->key.size, td_text_end(leaf->name));
}

/* The class of a module, such as Linear, and its path in the model; else TD_NO_TEXT. */
td_text td_op_class_name(const td_op *op);
td_text td_op_path(const td_op *op);

/* Equal for equal arguments, and, but for chance, different for tensors that differ. */
uint64_t td_leaf_digest(const td_leaf *leaf);
/* An integer or a boolean tensor, or a plain value that is not a float. */
bool td_leaf_is_discrete(const td_leaf *leaf);

uint64_t td_mix(uint64_t a, uint64_t b);

#endif
