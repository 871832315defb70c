#include "ext/compare/pair/pair_ops.h"

#include "ext/compare/pair/align.h"
#include "ext/compare/pair/key_index.h"

/* What an op must have in common with its partner; 0 if it takes no part. */
typedef uint64_t op_key(const td_outline *outline, const td_op_outline *op, bool is_target);

/* Among the ops without a partner, pairs the k-th of each key with the k-th of the other run. */
static int join(td_outline *target, td_outline *golden, op_key *key_of) {
    td_key_index index;
    bool is_allocated = td_key_index_make(&index, golden->count);
    for (int32_t i = 0; is_allocated && i < golden->count; i++)
        if (golden->ops[i].partner == TD_NO_INDEX)
            index.keys[i] = key_of(golden, &golden->ops[i], false);
    if (is_allocated) td_key_index_build(&index);
    for (int32_t i = 0; is_allocated && i < target->count; i++) {
        if (target->ops[i].partner != TD_NO_INDEX) continue;
        int32_t found = td_key_index_take(&index, key_of(target, &target->ops[i], true));
        if (found != TD_NO_INDEX) td_pair_ops(target, i, golden, found);
    }
    td_key_index_free(&index);
    return is_allocated ? SQLITE_OK : SQLITE_NOMEM;
}

static uint64_t by_order(const td_outline *outline, const td_op_outline *op, bool is_target) {
    (void)outline, (void)is_target;
    return op->kind;
}

/* As msprobe does: backward calls by their order, and the others by their numbers. */
static uint64_t by_name(const td_outline *outline, const td_op_outline *op, bool is_target) {
    (void)outline, (void)is_target;
    return op->direction == TD_BACKWARD ? op->kind : td_mix(op->kind, (uint64_t)op->call);
}

static uint64_t by_forward(const td_outline *outline, const td_op_outline *op, bool is_target) {
    int32_t partner = op->forward == TD_NO_INDEX ? TD_NO_INDEX : outline->ops[op->forward].partner;
    if (partner == TD_NO_INDEX) return 0;
    return td_mix(op->kind, (uint64_t)(is_target ? op->forward : partner));
}

/* An alignment leaves out what ran in another order. Its name, or its values, may still tell. */
static uint64_t by_identity(const td_outline *outline, const td_op_outline *op, bool is_target) {
    (void)outline, (void)is_target;
    if (op->is_named || op->direction > TD_BACKWARD) return op->kind;
    if (op->direction == TD_BACKWARD) return 0;
    return td_mix(op->kind, op->module ? td_mix(op->module, op->shapes) : op->values);
}

static uint64_t by_forward_identity(const td_outline *outline, const td_op_outline *op,
                                    bool is_target) {
    return op->direction == TD_FORWARD ? by_identity(outline, op, is_target) : 0;
}

/* A module of another class in the same place, with tensors of the same shapes, has the same job.
 */
static uint64_t by_path(const td_outline *outline, const td_op_outline *op, bool is_target) {
    (void)outline, (void)is_target;
    return op->path ? td_mix(td_mix(op->path, op->direction), op->shapes) : 0;
}

/* Whether `outline` has a forward call without a partner, of a kind that `other` has too. */
static int has_unpaired_call(const td_outline *outline, const td_outline *other,
                             bool *has_unpaired) {
    td_key_index kinds;
    bool is_allocated = td_key_index_make(&kinds, outline->count);
    for (int32_t i = 0; is_allocated && i < outline->count; i++) {
        const td_op_outline *op = &outline->ops[i];
        if (op->direction == TD_FORWARD && op->partner == TD_NO_INDEX) kinds.keys[i] = op->kind;
    }
    if (is_allocated) td_key_index_build(&kinds);
    for (int32_t i = 0; is_allocated && !*has_unpaired && i < other->count; i++)
        *has_unpaired = td_key_index_find(&kinds, other->ops[i].kind, 0) != TD_NO_INDEX;
    td_key_index_free(&kinds);
    return is_allocated ? SQLITE_OK : SQLITE_NOMEM;
}

/* Whether API calls of the same number ran in different modules, or in a different order. */
static bool has_crossing(const td_outline *target, const td_outline *golden) {
    int32_t latest = TD_NO_INDEX;
    for (const td_op_outline *op = target->ops; op < target->ops + target->count; op++) {
        if (op->direction != TD_FORWARD || op->is_named || op->partner == TD_NO_INDEX) continue;
        if (op->partner < latest || !td_may_pair(op, &golden->ops[op->partner])) return true;
        latest = op->partner;
    }
    return false;
}

static void unpair(td_outline *outline, bool keeps_forwards) {
    for (td_op_outline *op = outline->ops; op < outline->ops + outline->count; op++)
        if (!keeps_forwards || op->direction != TD_FORWARD) op->partner = TD_NO_INDEX;
}

/* The backward of an extra call is no partner for that of the other run's extra call. It may be for
 * another, since a run that recomputes takes the gradient of its second forward. */
static void isolate_extra_backwards(td_outline *outline, uint64_t module) {
    for (td_op_outline *op = outline->ops; op < outline->ops + outline->count; op++)
        if (op->forward != TD_NO_INDEX && outline->ops[op->forward].partner == TD_NO_INDEX)
            op->module = module;
}

int td_pair_all_ops(td_outline *target, td_outline *golden, const td_compare_options *options,
                    td_run *run, bool *was_aligned) {
    int rc = join(target, golden, options->mappings.layer.is_on ? by_order : by_name);
    if (rc != SQLITE_OK || options->pairing == TD_EXACT) return rc;

    bool has_shifted = options->pairing == TD_ALIGNED || has_crossing(target, golden);
    if (!has_shifted) rc = has_unpaired_call(target, golden, &has_shifted);
    if (!has_shifted && rc == SQLITE_OK) rc = has_unpaired_call(golden, target, &has_shifted);
    *was_aligned = has_shifted;
    unpair(target, !has_shifted);
    unpair(golden, !has_shifted);

    if (rc == SQLITE_OK && has_shifted) rc = td_align(target, golden, TD_FORWARD, run);
    if (rc == SQLITE_OK && has_shifted) rc = join(target, golden, by_forward_identity);
    if (rc == SQLITE_OK) rc = join(target, golden, by_forward);
    isolate_extra_backwards(target, 1);
    isolate_extra_backwards(golden, 2);
    if (rc == SQLITE_OK) rc = td_align(target, golden, TD_BACKWARD, run);
    if (rc == SQLITE_OK) rc = join(target, golden, by_identity);
    return rc == SQLITE_OK ? join(target, golden, by_path) : rc;
}
