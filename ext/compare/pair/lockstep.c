#include "ext/compare/pair/lockstep.h"

#include "ext/compare/input/sequence_read.h"

int td_lockstep_open(td_lockstep *self, td_run *target, td_run *golden, td_dump_pair dump_pair,
                     td_compare_options *options) {
    *self = (td_lockstep){.dump_pair = dump_pair};
    int rc = td_sequence_read(&self->target, target, dump_pair.target);
    if (rc == SQLITE_OK) rc = td_sequence_read(&self->golden, golden, dump_pair.golden);
    if (rc != SQLITE_OK) return rc;
    return td_pairing_make(&self->pairing, &self->target, &self->golden, options);
}

static int get_op(td_sequence *sequence, int32_t index, td_arena *arena, const td_op **op) {
    td_op *copy = NULL;
    int rc =
        index == TD_NO_INDEX ? SQLITE_OK : td_sequence_get(sequence, (size_t)index, arena, &copy);
    *op = copy;
    return rc;
}

/* A mapping, or the fuzzy method, may have found the partner of a leaf in another op. */
static int find_partner(td_lockstep *self, int32_t leaf, int32_t usual_op, td_arena *arena,
                        td_match *match) {
    const td_outline *golden = &self->pairing.golden;
    const td_op_outline *owner = &golden->ops[usual_op];
    int rc = SQLITE_OK;
    if (!match->golden_op || leaf < owner->first_leaf ||
        leaf >= owner->first_leaf + owner->leaf_count) {
        int32_t other = td_outline_owner(golden, leaf);
        owner = &golden->ops[other];
        td_op *copy = NULL;
        rc = td_sequence_get(&self->golden, (size_t)other, arena, &copy);
        match->golden_op = copy;
    }
    if (rc == SQLITE_OK) match->golden = &match->golden_op->leaves[leaf - owner->first_leaf];
    return rc;
}

/* `leaf` has no partner. Finds the leaf of `op` at the same place, if only its type differs. */
static const td_leaf *find_retyped(const td_leaf_outline *leaf, const td_outline *outline,
                                   int32_t index, const td_op *op) {
    for (size_t i = 0; op && i < op->count; i++) {
        const td_leaf_outline *other = outline->leaves + outline->ops[index].first_leaf + i;
        if (other->place == leaf->place)
            return other->type_class != leaf->type_class && other->partner == TD_NO_INDEX
                       ? &op->leaves[i]
                       : NULL;
    }
    return NULL;
}

static int add_target_leaves(td_lockstep *self, int32_t index, td_arena *arena,
                             td_op_matches *call) {
    const td_outline *target = &self->pairing.target;
    const td_op_outline *op = &target->ops[index];
    int rc = SQLITE_OK;
    for (int32_t i = 0; rc == SQLITE_OK && i < op->leaf_count; i++) {
        td_match *match = &call->matches[call->count++];
        const td_leaf_outline *leaf = &target->leaves[op->first_leaf + i];
        *match = (td_match){call->op, call->golden_op, .target = &call->op->leaves[i]};
        if (leaf->partner != TD_NO_INDEX)
            rc = find_partner(self, leaf->partner, op->partner, arena, match);
        else
            match->retyped =
                find_retyped(leaf, &self->pairing.golden, op->partner, call->golden_op);
    }
    return rc;
}

static void add_golden_leaves(const td_pairing *pairing, int32_t index, td_op_matches *call) {
    const td_op_outline *op = &pairing->golden.ops[index];
    for (int32_t i = 0; i < op->leaf_count; i++) {
        const td_leaf_outline *leaf = &pairing->golden.leaves[op->first_leaf + i];
        if (leaf->partner != TD_NO_INDEX) continue;
        call->matches[call->count++] =
            (td_match){call->op, call->golden_op, .golden = &call->golden_op->leaves[i],
                       .retyped = find_retyped(leaf, &pairing->target, op->partner, call->op)};
    }
}

/* If both frameworks make calls that the other lacks, equal call numbers may be chance. */
static bool is_guess(const td_lockstep *self, int32_t index) {
    const td_pairing *pairing = &self->pairing;
    const td_op_outline *op = &pairing->target.ops[index];
    return self->target.run->is_mindspore != self->golden.run->is_mindspore && !op->is_named &&
           !op->module && pairing->pairs < pairing->target.count &&
           pairing->pairs < pairing->golden.count;
}

/* Either index may be TD_NO_INDEX. */
static int make_call(td_lockstep *self, int32_t index, int32_t golden_index, td_arena *arena,
                     td_op_matches *call) {
    const td_outline *golden = &self->pairing.golden;
    *call = (td_op_matches){self->dump_pair.target, self->dump_pair.golden,
                            .first_ordinal = self->ordinal};
    int rc = get_op(&self->target, index, arena, &call->op);
    if (rc == SQLITE_OK) rc = get_op(&self->golden, golden_index, arena, &call->golden_op);
    if (rc != SQLITE_OK) return rc;
    size_t most = (call->op ? call->op->count : 0) + (call->golden_op ? call->golden_op->count : 0);
    call->matches = td_arena_alloc(arena, (most + 1) * sizeof *call->matches);
    if (!call->matches) return SQLITE_NOMEM;

    call->is_guess = call->op && is_guess(self, index);
    if (call->op) rc = add_target_leaves(self, index, arena, call);
    if (call->golden_op && golden->ops[golden_index].partner == index)
        add_golden_leaves(&self->pairing, golden_index, call);
    self->ordinal += (int64_t)call->count;
    return rc;
}

int td_lockstep_next(td_lockstep *self, td_arena *arena, td_op_matches *call) {
    const td_outline *target = &self->pairing.target, *golden = &self->pairing.golden;
    int rc = SQLITE_OK;
    for (call->count = 0; rc == SQLITE_OK && call->count == 0;) {
        bool has_more = self->next < target->count;
        int32_t partner = has_more ? target->ops[self->next].partner : golden->count;
        while (self->golden_next < partner && golden->ops[self->golden_next].partner != TD_NO_INDEX)
            self->golden_next++;
        if (self->golden_next < partner)
            rc = make_call(self, TD_NO_INDEX, self->golden_next++, arena, call);
        else if (has_more)
            rc = make_call(self, self->next++, partner, arena, call);
        else
            return SQLITE_DONE;
    }
    return rc == SQLITE_OK ? SQLITE_ROW : rc;
}

void td_lockstep_close(td_lockstep *self) {
    td_sequence_free(&self->target);
    td_sequence_free(&self->golden);
    td_pairing_free(&self->pairing);
    *self = (td_lockstep){0};
}
