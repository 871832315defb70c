#include "ext/compare/merge.h"

static bool has_pairs(const td_outline *outline) {
    for (int32_t i = 0; i < outline->count; i++)
        if (outline->ops[i].partner != TD_NOBODY) return true;
    return false;
}

/* Without the built-in mappings, such runs would have nothing to compare. */
static bool needs_translation(const td_merge *merge, const td_mappings *mappings) {
    return merge->target.run->is_mindspore != merge->golden.run->is_mindspore &&
           merge->target.count > 0 && merge->golden.count > 0 &&
           !(mappings->api.is_on && mappings->cell.is_on) && !has_pairs(&merge->pairing.target);
}

int td_merge_open(td_merge *merge, td_run *target, td_run *golden, td_meeting meeting,
                  td_compare_options *options) {
    *merge = (td_merge){.meeting = meeting};
    int rc = td_sequence_read(&merge->target, target, meeting.target);
    if (rc == SQLITE_OK) rc = td_sequence_read(&merge->golden, golden, meeting.golden);
    if (rc == SQLITE_OK)
        rc = td_pairing_make(&merge->pairing, &merge->target, &merge->golden, options);
    if (rc != SQLITE_OK || !needs_translation(merge, &options->mappings)) return rc;
    options->mappings.api.is_on = options->mappings.cell.is_on = true;
    td_pairing_free(&merge->pairing);
    return td_pairing_make(&merge->pairing, &merge->target, &merge->golden, options);
}

static int get_op(td_sequence *sequence, int32_t index, td_arena *arena, const td_op **op) {
    td_op *copy = NULL;
    int rc =
        index == TD_NOBODY ? SQLITE_OK : td_sequence_get(sequence, (size_t)index, arena, &copy);
    *op = copy;
    return rc;
}

/* A mapping, or the fuzzy method, may have found the partner of a leaf in another op. */
static int find_partner(td_merge *merge, int32_t leaf, int32_t usual_op, td_arena *arena,
                        td_match *match) {
    const td_outline *golden = &merge->pairing.golden;
    const td_op_outline *owner = &golden->ops[usual_op];
    int rc = SQLITE_OK;
    if (!match->golden_op || leaf < owner->first_leaf ||
        leaf >= owner->first_leaf + owner->leaf_count) {
        int32_t other = td_outline_owner(golden, leaf);
        owner = &golden->ops[other];
        td_op *copy = NULL;
        rc = td_sequence_get(&merge->golden, (size_t)other, arena, &copy);
        match->golden_op = copy;
    }
    if (rc == SQLITE_OK) match->golden = &match->golden_op->leaves[leaf - owner->first_leaf];
    return rc;
}

static int add_target_leaves(td_merge *merge, int32_t index, td_arena *arena, td_op_matches *call) {
    const td_outline *target = &merge->pairing.target;
    const td_op_outline *op = &target->ops[index];
    int rc = SQLITE_OK;
    for (int32_t i = 0; rc == SQLITE_OK && i < op->leaf_count; i++) {
        td_match *match = &call->matches[call->count++];
        int32_t partner = target->leaves[op->first_leaf + i].partner;
        *match = (td_match){call->op, call->golden_op, .target = &call->op->leaves[i]};
        if (partner != TD_NOBODY) rc = find_partner(merge, partner, op->partner, arena, match);
    }
    return rc;
}

static void add_golden_leaves(const td_outline *golden, int32_t index, td_op_matches *call) {
    const td_op_outline *op = &golden->ops[index];
    for (int32_t i = 0; i < op->leaf_count; i++)
        if (golden->leaves[op->first_leaf + i].partner == TD_NOBODY)
            call->matches[call->count++] =
                (td_match){call->op, call->golden_op, .golden = &call->golden_op->leaves[i]};
}

/* Either index may be TD_NOBODY. */
static int make_call(td_merge *merge, int32_t index, int32_t golden_index, td_arena *arena,
                     td_op_matches *call) {
    const td_outline *golden = &merge->pairing.golden;
    *call = (td_op_matches){merge->meeting.target, merge->meeting.golden,
                            .first_ordinal = merge->ordinal};
    int rc = get_op(&merge->target, index, arena, &call->op);
    if (rc == SQLITE_OK) rc = get_op(&merge->golden, golden_index, arena, &call->golden_op);
    if (rc != SQLITE_OK) return rc;
    size_t most = (call->op ? call->op->count : 0) + (call->golden_op ? call->golden_op->count : 0);
    call->matches = td_arena_alloc(arena, (most + 1) * sizeof *call->matches);
    if (!call->matches) return SQLITE_NOMEM;

    if (call->op) rc = add_target_leaves(merge, index, arena, call);
    if (call->golden_op && golden->ops[golden_index].partner == index)
        add_golden_leaves(golden, golden_index, call);
    merge->ordinal += (int64_t)call->count;
    return rc;
}

int td_merge_next(td_merge *merge, td_arena *arena, td_op_matches *call) {
    const td_outline *target = &merge->pairing.target, *golden = &merge->pairing.golden;
    int rc = SQLITE_OK;
    for (call->count = 0; rc == SQLITE_OK && call->count == 0;) {
        bool has_more = merge->next < target->count;
        int32_t partner = has_more ? target->ops[merge->next].partner : golden->count;
        while (merge->golden_next < partner && golden->ops[merge->golden_next].partner != TD_NOBODY)
            merge->golden_next++;
        if (merge->golden_next < partner)
            rc = make_call(merge, TD_NOBODY, merge->golden_next++, arena, call);
        else if (has_more)
            rc = make_call(merge, merge->next++, partner, arena, call);
        else
            return SQLITE_DONE;
    }
    return rc == SQLITE_OK ? SQLITE_ROW : rc;
}

void td_merge_close(td_merge *merge) {
    td_sequence_free(&merge->target);
    td_sequence_free(&merge->golden);
    td_pairing_free(&merge->pairing);
    *merge = (td_merge){0};
}
