/* What pairing needs to know of a sequence: a few digests for each op, with all mappings applied.
 */
#ifndef TD_OUTLINE_H
#define TD_OUTLINE_H
#include "ext/compare/input/sequence.h"
#include "ext/compare/options/options.h"

enum { TD_NO_INDEX = -1 };

typedef struct td_op_outline {
    uint64_t kind;           /* its name and direction, without the call number */
    uint64_t module;         /* the kind of its parent if both runs have that module, else 0 */
    uint32_t path;           /* of a module, within one framework; else 0 */
    uint32_t shapes, values; /* of its leaves */
    float input_size, output_size; /* the sums of their norms */
    int64_t call;
    int32_t first_leaf, leaf_count;
    int32_t forward; /* of a backward: its own run's op, or TD_NO_INDEX */
    int32_t partner; /* the other run's op, or TD_NO_INDEX */
    td_direction direction;
    bool is_named; /* a module or a static operator, which its kind tells apart from all others */
} td_op_outline;

typedef struct td_leaf_outline {
    uint64_t place;
    uint32_t type_class; /* equal for the dtypes that may be paired */
    int32_t partner;     /* counted through the other run's leaves, or TD_NO_INDEX */
} td_leaf_outline;

typedef struct td_outline {
    td_op_outline *ops;
    td_leaf_outline *leaves;
    int32_t count, leaf_count;
} td_outline;

/* Call td_outline_free on both whatever the result. */
int td_outline_both(td_sequence *target, td_sequence *golden, const td_compare_options *options,
                    td_outline *target_outline, td_outline *golden_outline);
void td_outline_free(td_outline *outline); /* leaves it zeroed */

/* The op that has a leaf. */
int32_t td_outline_owner(const td_outline *outline, int32_t leaf);

/* Ops of one kind may be paired, unless they ran in different modules. */
static inline bool td_may_pair(const td_op_outline *a, const td_op_outline *b) {
    return a->kind == b->kind && (a->module == b->module || !a->module || !b->module);
}

static inline void td_pair_ops(td_outline *target, int32_t index, td_outline *golden,
                               int32_t golden_index) {
    target->ops[index].partner = golden_index;
    golden->ops[golden_index].partner = index;
}

#endif
