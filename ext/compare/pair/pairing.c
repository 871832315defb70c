/* Pairs leaves: within paired ops, by msprobe's fuzzy method, and by the data mapping. */
#include "ext/compare/pair/pairing.h"

#include "ext/compare/pair/key_index.h"
#include "ext/compare/pair/pair_ops.h"

static void pair_leaves(td_pairing *pairing, int32_t leaf, int32_t golden_leaf) {
    td_leaf_outline *ours = &pairing->target.leaves[leaf],
                    *theirs = &pairing->golden.leaves[golden_leaf];
    if (ours->type_class != theirs->type_class) return;
    ours->partner = golden_leaf;
    theirs->partner = leaf;
}

/* Each search starts where the last one ended, since both ops list their leaves much alike. */
static void pair_by_place(td_pairing *pairing, const td_op_outline *op) {
    const td_op_outline *partner = &pairing->golden.ops[op->partner];
    const td_leaf_outline *candidates = pairing->golden.leaves + partner->first_leaf;
    int32_t next = 0;
    for (int32_t leaf = op->first_leaf; leaf < op->first_leaf + op->leaf_count; leaf++) {
        for (int32_t tried = 0; tried < partner->leaf_count; tried++) {
            int32_t at = next;
            next = next + 1 < partner->leaf_count ? next + 1 : 0;
            if (candidates[at].place != pairing->target.leaves[leaf].place) continue;
            pair_leaves(pairing, leaf, partner->first_leaf + at);
            break;
        }
    }
}

static bool index_leaves(td_key_index *index, const td_outline *outline) {
    if (!td_key_index_make(index, outline->leaf_count)) return false;
    for (const td_op_outline *op = outline->ops; op < outline->ops + outline->count; op++)
        for (int32_t leaf = op->first_leaf; leaf < op->first_leaf + op->leaf_count; leaf++)
            index->keys[leaf] = td_mix(op->kind, outline->leaves[leaf].place);
    td_key_index_build(index);
    return true;
}

/* The leaves from `oldest` to `newest`. */
typedef struct queue {
    td_key_index index;
    int32_t oldest, newest;
} queue;

static int32_t find_newest_in(queue *searched, const queue *other) {
    int32_t found =
        td_key_index_find(&searched->index, other->index.keys[other->newest], searched->oldest);
    return found <= searched->newest ? found : TD_NO_INDEX;
}

/* Both queues grow by a leaf at a time. A match empties them up to the two that matched. */
static void run_queues(td_pairing *pairing, queue *ours, queue *theirs) {
    for (int32_t i = 0; i < ours->index.count || i < theirs->index.count; i++) {
        ours->newest = i < ours->index.count ? i : ours->index.count - 1;
        theirs->newest = i < theirs->index.count ? i : theirs->index.count - 1;
        if (ours->oldest > ours->newest || theirs->oldest > theirs->newest) return;
        int32_t leaf = ours->newest, golden_leaf = find_newest_in(theirs, ours);
        if (golden_leaf == TD_NO_INDEX) {
            golden_leaf = theirs->newest;
            leaf = find_newest_in(ours, theirs);
        }
        if (leaf == TD_NO_INDEX) continue;
        pair_leaves(pairing, leaf, golden_leaf);
        ours->oldest = leaf + 1;
        theirs->oldest = golden_leaf + 1;
    }
}

static int pair_fuzzily(td_pairing *pairing) {
    queue ours = {0}, theirs = {0};
    bool is_allocated = index_leaves(&ours.index, &pairing->target) &&
                        index_leaves(&theirs.index, &pairing->golden);
    if (is_allocated) run_queues(pairing, &ours, &theirs);
    td_key_index_free(&ours.index);
    td_key_index_free(&theirs.index);
    return is_allocated ? SQLITE_OK : SQLITE_NOMEM;
}

typedef struct data_mapper {
    td_pairing *pairing;
    const td_map *items;
    td_map wanted; /* a golden name in the mapping to the index of its leaf */
} data_mapper;

static int find_wanted(void *context, size_t index, const td_op *op) {
    data_mapper *self = context;
    for (size_t i = 0; i < op->count; i++) {
        int32_t *leaf = td_map_find(&self->wanted, op->leaves[i].name);
        if (leaf) *leaf = self->pairing->golden.ops[index].first_leaf + (int32_t)i;
    }
    return SQLITE_OK;
}

static int pair_listed(void *context, size_t index, const td_op *op) {
    data_mapper *self = context;
    td_pairing *pairing = self->pairing;
    for (size_t i = 0; i < op->count; i++) {
        const td_text *golden_name = td_map_find(self->items, op->leaves[i].name);
        if (!golden_name) continue;
        int32_t leaf = pairing->target.ops[index].first_leaf + (int32_t)i;
        pairing->target.leaves[leaf].partner = *(int32_t *)td_map_find(&self->wanted, *golden_name);
    }
    return SQLITE_OK;
}

static int apply_data_mapping(td_pairing *pairing, td_sequence *target, td_sequence *golden,
                              const td_map *items) {
    data_mapper self = {.pairing = pairing, .items = items};
    int rc = SQLITE_OK;
    for (const td_text *name = td_map_first(items); name && rc == SQLITE_OK;
         name = td_map_next(name)) {
        int32_t *leaf = td_map_put(&self.wanted, *name, sizeof *leaf);
        if (leaf) *leaf = TD_NO_INDEX;
        rc = leaf ? SQLITE_OK : SQLITE_NOMEM;
    }
    if (rc == SQLITE_OK) rc = td_sequence_visit(golden, find_wanted, &self);
    if (rc == SQLITE_OK) rc = td_sequence_visit(target, pair_listed, &self);
    td_map_free(&self.wanted);
    return rc;
}

/* Makes all other partners follow from those of the target's leaves. */
static void complete_partners(td_outline *target, td_outline *golden) {
    for (int32_t i = 0; i < golden->leaf_count; i++)
        golden->leaves[i].partner = TD_NO_INDEX;
    for (int32_t i = 0; i < target->count; i++) {
        const td_op_outline *op = &target->ops[i];
        for (int32_t leaf = op->first_leaf; leaf < op->first_leaf + op->leaf_count; leaf++) {
            int32_t partner = target->leaves[leaf].partner;
            if (partner == TD_NO_INDEX) continue;
            golden->leaves[partner].partner = leaf;
            if (op->partner == TD_NO_INDEX)
                td_pair_ops(target, i, golden, td_outline_owner(golden, partner));
        }
    }
}

static int pair_from_scratch(td_pairing *pairing, td_sequence *target, td_sequence *golden,
                             const td_compare_options *options) {
    td_pairing_free(pairing);
    int rc = td_outline_both(target, golden, options, &pairing->target, &pairing->golden);
    if (rc != SQLITE_OK) return rc;
    rc = options->pairing == TD_FUZZY ? pair_fuzzily(pairing)
                                      : td_pair_all_ops(&pairing->target, &pairing->golden, options,
                                                        target->run, &pairing->was_aligned);
    for (int32_t i = 0; rc == SQLITE_OK && i < pairing->target.count; i++)
        if (pairing->target.ops[i].partner != TD_NO_INDEX)
            pair_by_place(pairing, &pairing->target.ops[i]);
    if (rc == SQLITE_OK && options->mappings.items.count > 0)
        rc = apply_data_mapping(pairing, target, golden, &options->mappings.items);
    if (rc == SQLITE_OK) complete_partners(&pairing->target, &pairing->golden);
    for (int32_t i = 0; rc == SQLITE_OK && i < pairing->target.count; i++)
        pairing->pairs += pairing->target.ops[i].partner != TD_NO_INDEX;
    return rc;
}

static bool has_any(const td_mappings *mappings) {
    return mappings->api.is_on || mappings->cell.is_on || mappings->data.is_on ||
           mappings->layer.is_on;
}

static void assume_built_in(td_mappings *mappings, bool is_on) {
    mappings->api.is_on = mappings->cell.is_on = mappings->are_assumed = is_on;
}

/* Between frameworks the built-in mappings are tried. They are kept if they double the pairs or
 * pair most calls; otherwise the pairs stay those of msprobe. */
int td_pairing_make(td_pairing *pairing, td_sequence *target, td_sequence *golden,
                    td_compare_options *options) {
    *pairing = (td_pairing){0};
    int rc = pair_from_scratch(pairing, target, golden, options);
    int32_t before = pairing->pairs;
    int32_t most = (int32_t)(target->count < golden->count ? target->count : golden->count);
    if (rc != SQLITE_OK || before == most || has_any(&options->mappings) ||
        target->run->is_mindspore == golden->run->is_mindspore)
        return rc;

    assume_built_in(&options->mappings, true);
    rc = pair_from_scratch(pairing, target, golden, options);
    int32_t gain = pairing->pairs - before;
    if (rc != SQLITE_OK || (gain > 0 && (gain >= before || pairing->pairs > most / 2))) return rc;
    assume_built_in(&options->mappings, false);
    return pair_from_scratch(pairing, target, golden, options);
}

void td_pairing_free(td_pairing *pairing) {
    td_outline_free(&pairing->target);
    td_outline_free(&pairing->golden);
    *pairing = (td_pairing){0};
}
