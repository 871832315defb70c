#include "ext/compare/judge/divergence.h"

#include "ext/compare/input/run.sql.h"
#include "ext/compare/judge/blind_spot.h"
#include "ext/compare/judge/reason.h"
#include "ext/compare/judge/traits.h"
#include "ext/compare/options/tolerance.h"
#include "ext/scalars/ops.h"
#include "loaders/base/number.h"

#include <stdlib.h>

/* Of several causes, the first in this order is named. */
typedef enum cause { ARGUMENT, WEIGHT, INPUT, COMMUNICATION, UNSEEN, OPERATOR } cause;
static const char *const cause_names[] = {"argument",      "weight", "input",
                                          "communication", "unseen", "operator"};

/* Signs that a divergence is not the origin, from the weakest to the strongest. */
enum { MADE_ELSEWHERE = 1, IN_BACKWARD = 2, RECEIVED = 4 };

typedef struct cause_search {
    td_divergences *all;
    const td_op_matches *call;
    const td_match *result, *culprit; /* the second is NULL unless an input is to blame */
    cause cause;
    td_buffer parameter; /* the culprit's name in its module, if it has one */
    td_buffer reason, key, stack, source;
} cause_search;

bool td_divergences_have(const td_divergences *all, int64_t rank) {
    return td_map_find(&all->ranks, TD_KEY(rank));
}

static int find_parameter(cause_search *self, const td_leaf *leaf, td_buffer *name) {
    td_rank_step rank_step = self->call->rank_step;
    name->size = 0;
    if (leaf->role == TD_PARAMETER || !(leaf->known || leaf->checksum.data)) return SQLITE_OK;
    return td_run_select(self->all->run, select_parameter_like_sql,
                         TD_TUPLE(td_int(rank_step.rank), td_int(rank_step.step),
                                  td_int(self->call->op->seq), td_txt(leaf->name)),
                         name);
}

/* A difference just within its tolerance may well have made one just beyond it. */
static bool could_explain(const td_match *input, const td_match *result) {
    return input->verdict == TD_PASS && input->error > 0 &&
           TD_GROWTH * input->error >= result->error;
}

static bool reads_unwritten(const td_op *op, const td_match *input) {
    return input->allowance == TD_UNWRITTEN && td_op_classify(op->key) == TD_COMPUTES &&
           !td_op_overwrites(op->key, input->target->name) && !td_op_is_random(op);
}

/* An argument that only one run passes counts too. */
static bool is_suspect(const cause_search *self, const td_match *match) {
    const td_leaf *leaf = td_match_leaf(match);
    if (td_is_result(leaf->role)) return false;
    if (td_is_matched(match))
        return match->verdict == TD_ERROR || could_explain(match, self->result) ||
               reads_unwritten(match->op, match);
    const td_op *op = match->target ? match->op : match->golden_op;
    return leaf->text.data && !td_leaf_is_incidental(op, leaf);
}

/* An argument of one run alone is the weakest evidence: it may merely spell out a default. */
static int strength(const td_match *suspect) {
    return td_is_matched(suspect) + (suspect->verdict == TD_ERROR);
}

static bool outranks(const cause_search *self, const td_match *match, cause suspected) {
    if (!self->culprit) return true;
    if (strength(match) != strength(self->culprit))
        return strength(match) > strength(self->culprit);
    return suspected < self->cause;
}

static int find_cause(cause_search *self) {
    const td_op *op = self->call->op;
    self->cause = td_op_classify(op->key) == TD_COMMUNICATES ? COMMUNICATION : OPERATOR;
    TD_EACH_MATCH (match, self->call) {
        if (!is_suspect(self, match)) continue;
        const td_leaf *leaf = td_match_leaf(match);
        cause suspected = !leaf->is_tensor               ? ARGUMENT
                          : td_op_takes_weight(op, leaf) ? WEIGHT
                                                         : INPUT;
        if (!outranks(self, match, suspected)) continue;
        self->culprit = match;
        self->cause = suspected;
    }
    if (self->cause == OPERATOR && !td_op_is_random(op) &&
        !td_classes_differ(op, self->call->golden_op) && td_find_blind_spot(self->call))
        self->cause = UNSEEN;
    if (self->cause != WEIGHT && self->cause != INPUT) return SQLITE_OK;
    int rc = find_parameter(self, self->culprit->target, &self->parameter);
    if (self->parameter.size > 0) self->cause = WEIGHT;
    return rc;
}

static void add_place(td_buffer *out, const td_match *match) {
    td_text place =
        td_leaf_place(match->target ? match->op : match->golden_op, td_match_leaf(match));
    td_buffer_add(out, td_text_cut_prefix(&place, ".") ? place : td_text_of("the value"));
}

/* A transpose or a reshape keeps these, whereas it changes the rounding of a mean or a norm. */
static uint64_t extremes_digest(const td_leaf *leaf) {
    const double kept[] = {leaf->of[TD_MAX], leaf->of[TD_MIN], leaf->count};
    return td_hash(TD_KEY(kept));
}

static bool is_result_of(const td_unpaired_op *unpaired, const td_leaf *leaf) {
    return leaf && unpaired->key.size > 0 && unpaired->result == extremes_digest(leaf);
}

static void add_unpaired_source(td_buffer *out, const td_unpaired_op *unpaired,
                                const td_leaf *input, const char *run) {
    if (!is_result_of(unpaired, input)) return;
    td_buffer_add_string(out, "; it comes from ");
    td_buffer_add(out, td_buffer_text(&unpaired->key));
    td_buffer_add_string(out, ", which only the ");
    td_buffer_add_string(out, run);
    td_buffer_add_string(out, " calls");
}

static void add_unpaired_sources(const cause_search *self, const td_match *match, td_buffer *out) {
    add_unpaired_source(out, &self->all->extra, match->target, "target");
    add_unpaired_source(out, &self->all->missing, match->golden, "golden");
}

static void explain_classes(const td_op_matches *call, td_buffer *out) {
    td_buffer_add_string(out, "operator: class ");
    td_buffer_add(out, td_op_class_name(call->op));
    td_buffer_add_string(out, " against ");
    td_buffer_add(out, td_op_class_name(call->golden_op));
}

static void explain_culprit(cause_search *self, td_buffer *out) {
    const td_match *culprit = self->culprit;
    td_buffer_add_string(out, cause_names[self->cause]);
    td_buffer_add_string(out, " at ");
    add_place(out, culprit);
    if (self->parameter.size > 0) {
        td_buffer_add_string(out, " (");
        td_buffer_add(out, td_buffer_text(&self->parameter));
        td_buffer_add_char(out, ')');
    }
    if (!td_is_matched(culprit)) {
        td_buffer_add_string(out, " = ");
        td_buffer_add(out, td_match_leaf(culprit)->text);
    }
    td_buffer_add_string(out, ": ");
    td_match_explain(culprit, out);
    if (self->cause == INPUT) add_unpaired_sources(self, culprit, out);
}

/* Nothing else explains the result of a module, which the last call in it made. */
static bool is_made_by_inner_call(const cause_search *self) {
    const td_op *op = self->call->op;
    return !self->culprit && op->direction == TD_FORWARD && td_dump_key_is_module(op->key) &&
           !td_classes_differ(op, self->call->golden_op);
}

static void explain(cause_search *self, td_buffer *out) {
    if (self->culprit)
        explain_culprit(self, out);
    else if (self->cause == COMMUNICATION)
        td_buffer_add_string(out, "communication: all that this rank gave agrees");
    else if (td_op_is_random(self->call->op))
        td_buffer_add_string(out, "operator: it draws other random numbers");
    else if (td_classes_differ(self->call->op, self->call->golden_op))
        explain_classes(self->call, out);
    else if (is_made_by_inner_call(self) && is_result_of(&self->all->extra, self->result->target))
        td_buffer_add_string(out, "operator: the two runs compute it with different calls");
    else
        td_explain_agreeing_inputs(self->call, out);
    if (self->result->verdict != TD_ERROR) {
        bool is_other_data = self->culprit && self->culprit->evidence == TD_BY_CHECKSUM;
        td_buffer_add_string(out, is_other_data
                                      ? "; the statistics of this result do not show it"
                                      : "; its effect on this result is no larger than rounding");
        return;
    }
    td_buffer_add_string(out, "; result at ");
    add_place(out, self->result);
    td_buffer_add_string(out, ": ");
    td_match_explain(self->result, out);
    if (is_made_by_inner_call(self)) add_unpaired_sources(self, self->result, out);
}

/* Only a forward has a stack. Its backward has the same number; a gradient takes the first call's.
 */
static int find_source(cause_search *self) {
    const td_op *op = self->call->op;
    td_rank_step rank_step = self->call->rank_step;
    td_buffer *key = &self->key;
    int64_t call = td_dump_key_stem(op->key, op->direction, key);
    bool is_module = td_dump_key_is_module(op->key);
    td_buffer_add_string(key, is_module ? ".forward." : ".");
    td_buffer_add_int(key, call);
    if (!is_module) td_buffer_add_string(key, ".forward");
    if (key->failed) return SQLITE_NOMEM;
    int rc = td_run_select(
        self->all->run, select_stack_of_sql,
        TD_TUPLE(td_int(rank_step.rank), td_int(rank_step.step), td_txt(td_buffer_text(key))),
        &self->stack);
    return rc == SQLITE_OK ? td_source_line(td_buffer_text(&self->stack), &self->source) : rc;
}

/* Dumps miss some communication, such as all at level L0. So a wrong activation that no op of this
 * rank made was probably received, whereas a wrong batch of data may well be the origin. */
static int distance_of(const cause_search *self) {
    const td_divergences *all = self->all;
    int distance = all->has_run_backward ? IN_BACKWARD : 0;
    if (self->cause == COMMUNICATION) return distance | RECEIVED;
    if (self->cause != INPUT) return distance;
    const td_leaf *input = self->culprit->target;
    bool is_data =
        td_leaf_is_discrete(input) || (input->requires_grad == 0 && !all->has_run_backward);
    if (is_data && self->culprit->allowance != TD_UNWRITTEN) return distance;
    return distance | (all->has_received ? RECEIVED : MADE_ELSEWHERE);
}

static int record(cause_search *self) {
    td_divergences *all = self->all;
    const td_op_matches *call = self->call;
    td_divergence found = {
        .rank_step = call->rank_step,
        .seq = call->op->seq,
        .op = call->op->key,
        .golden_op = self->result->golden_op->key,
        .name = self->result->target->name,
        .module = td_op_module(call->op),
        .source = self->source.size > 0 ? td_buffer_text(&self->source) : TD_NO_TEXT,
        .cause = td_text_of(cause_names[self->cause]),
        .reason = td_buffer_text(&self->reason),
        .distance = distance_of(self),
    };
    td_text *texts[] = {&found.op,     &found.golden_op, &found.name,
                        &found.module, &found.source,    &found.reason};
    for (size_t i = 0; i < TD_COUNT(texts); i++)
        if (!td_arena_keep(&all->ranks.arena, texts[i])) return SQLITE_NOMEM;
    if (self->reason.failed || !td_map_put(&all->ranks, TD_KEY(found.rank_step.rank), 0))
        return SQLITE_NOMEM;
    if (!TD_RESERVE(all->found, all->capacity, all->count + 1)) return SQLITE_NOMEM;
    all->found[all->count++] = found;
    return SQLITE_OK;
}

static int add_divergence(td_divergences *all, const td_op_matches *call, const td_match *result) {
    cause_search self = {.all = all, .call = call, .result = result};
    int rc = find_cause(&self);
    if (rc == SQLITE_OK) rc = find_source(&self);
    if (rc == SQLITE_OK) explain(&self, &self.reason);
    if (rc == SQLITE_OK) rc = record(&self);
    td_buffer *buffers[] = {&self.parameter, &self.reason, &self.key, &self.stack, &self.source};
    for (size_t i = 0; i < TD_COUNT(buffers); i++)
        td_buffer_free(buffers[i]);
    return rc;
}

static int note_unpaired(td_unpaired_op *unpaired, const td_op *op) {
    const td_leaf *last = &op->leaves[op->count - 1];
    if (!td_is_result(last->role) || td_dump_key_is_module(op->key)) return SQLITE_OK;
    if (td_op_classify(op->key) == TD_MOVES && unpaired->result == extremes_digest(last))
        return SQLITE_OK;
    unpaired->key.size = 0;
    unpaired->result = extremes_digest(last);
    td_buffer_add(&unpaired->key, op->key);
    return td_buffer_status(&unpaired->key);
}

/* A real number that the code passes, such as an epsilon, is part of the model. An axis or a flag
 * can be spelled in several ways, so only a result can show that it matters. */
static bool has_other_constant(const td_op_matches *call) {
    TD_EACH_MATCH (match, call)
        if (td_is_matched(match) && match->verdict == TD_ERROR && !match->target->is_tensor &&
            !td_leaf_is_discrete(match->target) && !td_is_result(match->target->role))
            return true;
    return false;
}

/* The same tokens in another order give an embedding the same statistics. */
static bool has_other_data(const td_op_matches *call) {
    TD_EACH_MATCH (match, call)
        if (td_is_matched(match) && match->verdict == TD_ERROR &&
            match->evidence == TD_BY_CHECKSUM && td_op_classify(call->op->key) == TD_COMPUTES)
            return true;
    return false;
}

int td_divergences_watch(td_divergences *all, const td_op_matches *call) {
    if (td_divergences_have(all, call->rank_step.rank)) return SQLITE_OK;
    if (call->first_ordinal == 0) all->has_received = all->has_run_backward = false;
    if (!call->op) return note_unpaired(&all->missing, call->golden_op);
    if (!call->golden_op) return note_unpaired(&all->extra, call->op);
    all->has_run_backward |= td_op_is_gradient(call->op);
    all->has_received |= td_op_receives(call->op);
    const td_match *first_result = NULL;
    TD_EACH_MATCH (match, call) {
        if (!match->target || !td_is_result(match->target->role)) continue;
        if (!first_result) first_result = match;
        all->compared += match->verdict != TD_UNCHECKED && match->allowance != TD_UNRELATED;
        if (match->verdict == TD_ERROR) return add_divergence(all, call, match);
    }
    if (!first_result || !(has_other_constant(call) || has_other_data(call))) return SQLITE_OK;
    return add_divergence(all, call, first_result);
}

static int by_origin(const void *left, const void *right) {
    const td_divergence *a = left, *b = right;
    if (a->rank_step.step != b->rank_step.step)
        return td_compare_ints(a->rank_step.step, b->rank_step.step);
    if (a->distance != b->distance) return td_compare_ints(a->distance, b->distance);
    return a->seq != b->seq ? td_compare_ints(a->seq, b->seq)
                            : td_compare_ints(a->rank_step.rank, b->rank_step.rank);
}

void td_divergences_sort(td_divergences *all) {
    if (all->count > 1) qsort(all->found, all->count, sizeof *all->found, by_origin);
}

void td_divergences_free(td_divergences *all) {
    free(all->found);
    td_map_free(&all->ranks);
    td_buffer_free(&all->extra.key);
    td_buffer_free(&all->missing.key);
}
