/* Pairs ops: by name and call number, or by alignment when those numbers have shifted. */
#include "ext/compare/pair/align.h"
#include "ext/compare/pair/key_index.h"
#include "ext/compare/pair/pairing.h"

/* What an op must have in common with its partner; 0 if it takes no part. */
typedef uint64_t op_key(const td_outline *outline, const td_op_outline *op, bool is_target);

/* Among the ops without a partner, pairs the k-th of each key with the k-th of the other run. */
static int join(td_pairing *pairing, op_key *key_of) {
    td_outline *target = &pairing->target, *golden = &pairing->golden;
    td_chains chains;
    bool has_room = td_chains_make(&chains, golden->count);
    for (int32_t i = 0; has_room && i < golden->count; i++)
        if (golden->ops[i].partner == TD_NOBODY)
            chains.keys[i] = key_of(golden, &golden->ops[i], false);
    if (has_room) td_chains_link(&chains);
    for (int32_t i = 0; has_room && i < target->count; i++) {
        if (target->ops[i].partner != TD_NOBODY) continue;
        int32_t found = td_chains_take(&chains, key_of(target, &target->ops[i], true));
        if (found != TD_NOBODY) td_pair_ops(target, i, golden, found);
    }
    td_chains_free(&chains);
    return has_room ? SQLITE_OK : SQLITE_NOMEM;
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
    int32_t partner = op->forward == TD_NOBODY ? TD_NOBODY : outline->ops[op->forward].partner;
    if (partner == TD_NOBODY) return 0;
    return td_mix(op->kind, (uint64_t)(is_target ? op->forward : partner));
}

/* An alignment leaves out what ran in another order. Its name, or its values, may still tell. */
static uint64_t by_identity(const td_outline *outline, const td_op_outline *op, bool is_target) {
    (void)outline, (void)is_target;
    if (op->is_named || op->direction > TD_BACKWARD) return op->kind;
    if (op->direction == TD_BACKWARD) return 0;
    return td_mix(op->kind, op->home ? td_mix(op->home, op->shapes) : op->values);
}

static uint64_t by_forward_identity(const td_outline *outline, const td_op_outline *op,
                                    bool is_target) {
    return op->direction == TD_FORWARD ? by_identity(outline, op, is_target) : 0;
}

/* Whether `outline` has a forward call without a partner, of a kind that `other` has too. */
static int has_spare_call(const td_outline *outline, const td_outline *other, bool *has_spare) {
    td_chains kinds;
    bool has_room = td_chains_make(&kinds, outline->count);
    for (int32_t i = 0; has_room && i < outline->count; i++) {
        const td_op_outline *op = &outline->ops[i];
        if (op->direction == TD_FORWARD && op->partner == TD_NOBODY) kinds.keys[i] = op->kind;
    }
    if (has_room) td_chains_link(&kinds);
    for (int32_t i = 0; has_room && !*has_spare && i < other->count; i++)
        *has_spare = td_chains_find(&kinds, other->ops[i].kind, 0) != TD_NOBODY;
    td_chains_free(&kinds);
    return has_room ? SQLITE_OK : SQLITE_NOMEM;
}

/* Whether API calls of the same number ran in different modules, or in a different order. */
static bool has_crossing(const td_pairing *pairing) {
    int32_t latest = TD_NOBODY;
    const td_outline *target = &pairing->target;
    for (const td_op_outline *op = target->ops; op < target->ops + target->count; op++) {
        if (op->direction != TD_FORWARD || op->is_named || op->partner == TD_NOBODY) continue;
        if (op->partner < latest || !td_may_pair(op, &pairing->golden.ops[op->partner]))
            return true;
        latest = op->partner;
    }
    return false;
}

static void dissolve(td_outline *outline, bool keeps_forwards) {
    for (td_op_outline *op = outline->ops; op < outline->ops + outline->count; op++)
        if (!keeps_forwards || op->direction != TD_FORWARD) op->partner = TD_NOBODY;
}

/* The backward of an extra call is no partner for that of the other run's extra call. It may be for
 * another, since a run that recomputes takes the gradient of its second forward. */
static void isolate_extra_backwards(td_outline *outline, uint64_t home) {
    for (td_op_outline *op = outline->ops; op < outline->ops + outline->count; op++)
        if (op->forward != TD_NOBODY && outline->ops[op->forward].partner == TD_NOBODY)
            op->home = home;
}

int td_pair_all_ops(td_pairing *pairing, const td_compare_options *options, td_run *run) {
    td_outline *target = &pairing->target, *golden = &pairing->golden;
    int rc = join(pairing, options->mappings.layer.is_on ? by_order : by_name);
    if (rc != SQLITE_OK || options->pairing == TD_EXACT) return rc;

    bool has_shifted = options->pairing == TD_ALIGNED || has_crossing(pairing);
    if (!has_shifted) rc = has_spare_call(target, golden, &has_shifted);
    if (!has_shifted && rc == SQLITE_OK) rc = has_spare_call(golden, target, &has_shifted);
    pairing->was_aligned = has_shifted;
    dissolve(target, !has_shifted);
    dissolve(golden, !has_shifted);

    if (rc == SQLITE_OK && has_shifted) rc = td_align(target, golden, TD_FORWARD, run);
    if (rc == SQLITE_OK && has_shifted) rc = join(pairing, by_forward_identity);
    if (rc == SQLITE_OK) rc = join(pairing, by_forward);
    isolate_extra_backwards(target, 1);
    isolate_extra_backwards(golden, 2);
    if (rc == SQLITE_OK) rc = td_align(target, golden, TD_BACKWARD, run);
    return rc == SQLITE_OK ? join(pairing, by_identity) : rc;
}
