/* An error within the `usual` tolerance passes. One that is within a tolerance widened by an
 * allowance is a warning. */
#include "ext/compare/judge/verdict.h"

#include "ext/compare/judge/metrics.h"
#include "ext/compare/judge/traits.h"
#include "ext/scalars/ops.h"

#include <math.h>
#include <stdlib.h>

#define MOST_WIDENING 8.0 /* of a type's tolerance, however the noise has grown */
#define NOISE_DECAY 0.99  /* from one op to the next */
#define MOST_GAIN 1e4 /* from the error of an op's inputs, as far as it shows, to its outputs' */
#define REMOTE_FACTOR 2.0     /* for a backward or a collective, whose inputs the dump lacks */
#define ANY_ERROR 2.0         /* no two finite tensors are further apart */
#define ACTIVATION_SHARE 0.05 /* of float32's tolerance, for an op that sums nothing */
#define HALF_SPACING 0x1p-24  /* between the smallest values of float16 */

enum { RECENT_SLOTS = 1 << 16 };

const char *const td_verdict_names[TD_VERDICTS] = {"pass", "warning", "error", "unchecked"};

/* A dump does not say which output became which input, but equal statistics do. */
typedef struct td_judged_tensor {
    uint64_t digest;
    double tolerance;
    td_allowance allowance;
} judged_tensor;

/* What is known of an op and, once they are judged, of its inputs. */
typedef struct op_judgement {
    td_judge *judge;
    const td_op_matches *call;
    const td_op *op;
    td_op_class class;
    td_precision precision; /* the coarsest of its own tensors */
    double input_error;     /* the largest; infinite if it has inputs that we do not see */
    double allowed_error;   /* the largest that needed an allowance */
    double largest_norm, largest_count; /* of one of its tensors */
    bool has_unwritten_input, has_index, has_other_argument;
} op_judgement;

int td_judge_begin(td_judge *judge, bool is_new_step) {
    if (is_new_step) judge->of_earlier_steps = judge->of_all_steps;
    judge->steps += is_new_step;
    /* The rounding of earlier steps is in the weights. */
    judge->coarsest = judge->of_earlier_steps;
    judge->noise = judge->tolerances->of[judge->coarsest] / 2;
    judge->backward_norm = judge->backward_count = 0;
    judge->has_diverged = judge->has_passed_threshold = false;
    judge->has_chosen = judge->has_rerouted = false;
    free(judge->recent);
    judge->recent = calloc(RECENT_SLOTS, sizeof *judge->recent);
    return judge->recent ? SQLITE_OK : SQLITE_NOMEM;
}

void td_judge_free(td_judge *judge) {
    free(judge->recent);
}

static td_precision coarser(td_precision a, td_precision b) {
    return a > b ? a : b;
}

static td_precision precision_of(const td_match *match) {
    if (!match->target->is_tensor)
        return td_leaf_is_discrete(match->target) ? TD_NOT_ROUNDED : TD_DOUBLE;
    return coarser(td_precision_of(match->target->type), td_precision_of(match->golden->type));
}

static bool differs(const td_match *match) {
    return match->error > 0 || match->checksums_differ;
}

static uint64_t digest_of(const td_match *match) {
    return td_mix(td_leaf_digest(match->target), td_leaf_digest(match->golden));
}

/* A buffer that is filled in parts keeps changing, so it is known by its size and type. */
static uint64_t buffer_digest(const td_match *match) {
    return td_mix((uint64_t)match->target->count, (uintptr_t)match->target->type);
}

static const judged_tensor *find_recent(const op_judgement *self, uint64_t digest) {
    const judged_tensor *slot = &self->judge->recent[digest % RECENT_SLOTS];
    return slot->digest == digest ? slot : NULL;
}

static void keep_recent(op_judgement *self, uint64_t digest, const td_match *match) {
    self->judge->recent[digest % RECENT_SLOTS] =
        (judged_tensor){digest, match->tolerance, match->allowance};
}

static bool user_set_tolerance(const op_judgement *self) {
    return self->judge->tolerances->is_set[coarser(self->precision, self->judge->coarsest)];
}

/* A backward also takes what its forward saved, and a collective what other ranks computed. */
static bool has_remote_inputs(const op_judgement *self) {
    return td_op_is_gradient(self->op) || self->class == TD_COMMUNICATES;
}

/* For a value of type `own` that was made from inputs with `input_error`. */
static double usual_tolerance(const op_judgement *self, td_precision own, double input_error) {
    const td_judge *judge = self->judge;
    double upstream = judge->tolerances->of[coarser(own, judge->coarsest)];
    if (!user_set_tolerance(self))
        upstream = fmin(fmax(upstream, TD_GROWTH * judge->noise), MOST_WIDENING * upstream);
    return fmax(judge->tolerances->of[own], fmin(upstream, MOST_GAIN * input_error));
}

static void allow(td_match *match, td_allowance allowance, double tolerance) {
    if (match->error <= match->tolerance || tolerance <= match->tolerance) return;
    match->tolerance = tolerance;
    match->allowance = allowance;
}

/* If `match` is a sum, the size against which the errors of its terms show in it; else 0. */
static double size_of_terms(const op_judgement *self, const td_match *match) {
    const td_leaf *leaf = match->target;
    double terms = fmax(1, self->largest_count / leaf->count);
    /* Independent errors would add up to the norm, and errors of one sign to sqrt(terms) times it.
     */
    double size = self->largest_norm * sqrt(sqrt(terms));
    bool is_bias_gradient =
        td_op_is_gradient(self->op) && terms > 1 && !td_text_has(leaf->shape, ",");
    if (is_bias_gradient || td_op_sums(self->op)) return size;
    return td_op_averages(self->op) ? size / terms : 0;
}

/* In narrow types near ties are common. Where rounding decides one, the error is large. */
static double threshold_tolerance(const op_judgement *self, const td_match *match, double usual) {
    const td_judge *judge = self->judge;
    bool is_narrow = judge->coarsest >= TD_HALF;
    /* A checksum shows even the one element that the rounding of a wide type has decided. */
    bool may_show_tie = is_narrow || match->evidence == TD_BY_CHECKSUM;
    if (td_leaf_is_discrete(match->target))
        return may_show_tie && self->input_error > 0 ? ANY_ERROR : 0;
    if (!has_remote_inputs(self) || !judge->has_passed_threshold) return 0;
    /* The share of elements that change sides is about the error of what is compared. */
    return is_narrow ? 2 * sqrt(usual) : td_op_has_threshold(self->op) ? sqrt(usual) : 0;
}

static void widen_tolerance(const op_judgement *self, td_match *match, double usual) {
    double norm = td_match_norm(match);
    allow(match, TD_THRESHOLD, threshold_tolerance(self, match, usual));
    if (norm > 0 && !td_leaf_is_discrete(match->target)) {
        allow(match, TD_CANCELLATION, usual / TD_GROWTH * size_of_terms(self, match) / norm);
        if (self->precision == TD_HALF)
            allow(match, TD_UNDERFLOW, HALF_SPACING * sqrt(match->target->count) / norm);
    }
    allow(match, TD_INHERITED, TD_GROWTH * self->allowed_error);
}

/* A token that goes to another expert changes the indices, and the shapes of what experts take. */
static bool shows_rerouting(const op_judgement *self, const td_match *match) {
    if (match->evidence == TD_BY_SHAPE || td_leaf_is_discrete(match->target)) return true;
    return self->has_index && td_is_result(match->target->role) && isfinite(match->error);
}

static void allow_rerouting(const op_judgement *self, td_match *match, double usual) {
    td_judge *judge = self->judge;
    const td_leaf *leaf = match->target;
    if (!judge->has_chosen || judge->has_diverged) return;
    if (!td_is_result(leaf->role) && td_op_takes_weight(self->op, leaf)) return;
    if (shows_rerouting(self, match) && match->error > match->tolerance) {
        judge->has_rerouted = true;
        allow(match, TD_REROUTED, match->evidence == TD_BY_SHAPE ? INFINITY : ANY_ERROR);
    } else if (judge->has_rerouted && leaf->is_tensor) {
        /* A forward op that is given nearly the same must still give nearly the same. */
        bool is_bound = td_is_result(leaf->role) && !has_remote_inputs(self);
        allow(match, TD_REROUTED, is_bound ? 2 * sqrt(usual) : ANY_ERROR);
    }
}

static bool metadata_differs(const td_match *match) {
    const td_leaf *target = match->target, *golden = match->golden;
    bool both_known = target->requires_grad >= 0 && golden->requires_grad >= 0;
    return both_known && target->requires_grad != golden->requires_grad;
}

static td_verdict verdict_on(const td_match *match) {
    if (match->allowance == TD_UNWRITTEN) return TD_UNCHECKED;
    if (match->allowance == TD_INCIDENTAL) return TD_WARNING;
    if (match->checksums_differ || match->error > match->tolerance) return TD_ERROR;
    if (match->allowance != TD_NO_ALLOWANCE || metadata_differs(match) ||
        td_match_is_unreadable(match))
        return TD_WARNING;
    return match->evidence == TD_NO_EVIDENCE || match->is_swamped ? TD_UNCHECKED : TD_PASS;
}

static bool is_broadcast_buffer(const op_judgement *self, const td_match *input) {
    if (!td_op_broadcasts(self->op)) return false;
    TD_EACH_MATCH (match, self->call)
        if (td_is_matched(match) && td_is_result(match->target->role) &&
            digest_of(match) == digest_of(input))
            return false;
    return true;
}

static bool is_unwritten_input(op_judgement *self, const td_match *match,
                               const judged_tensor *seen) {
    if (td_op_overwrites(self->op->key, match->target->name) || is_broadcast_buffer(self, match)) {
        self->has_unwritten_input |= td_op_is_asynchronous(self->op);
        return true;
    }
    bool takes_buffer =
        self->class == TD_MOVES || (td_op_writes_part(self->op) && match == self->call->matches);
    if (!seen && takes_buffer && verdict_on(match) == TD_ERROR)
        seen = find_recent(self, buffer_digest(match));
    bool is_unwritten = seen && seen->allowance == TD_UNWRITTEN;
    self->has_unwritten_input |= is_unwritten && takes_buffer;
    return is_unwritten;
}

static bool is_unwritten_output(const op_judgement *self, const judged_tensor *seen) {
    if (self->class == TD_ALLOCATES || self->has_unwritten_input) return true;
    return seen && seen->allowance == TD_UNWRITTEN && td_dump_key_is_module(self->op->key);
}

/* `usual` is its tolerance if it is of a type that is rounded. */
static void judge_difference(op_judgement *self, td_match *match, double usual) {
    const td_leaf *leaf = match->target;
    bool is_result = td_is_result(leaf->role);
    const judged_tensor *seen = find_recent(self, digest_of(match));
    if (td_leaf_is_incidental(self->op, leaf)) {
        match->allowance = TD_INCIDENTAL;
    } else if (leaf->is_tensor && match->evidence != TD_BY_SHAPE &&
               (is_result ? is_unwritten_output(self, seen)
                          : is_unwritten_input(self, match, seen))) {
        match->allowance = TD_UNWRITTEN;
        match->tolerance = NAN;
    } else if (!user_set_tolerance(self)) {
        if (seen && seen->allowance == TD_NO_ALLOWANCE)
            match->tolerance = fmax(match->tolerance, seen->tolerance);
        if (seen && seen->allowance > TD_INCIDENTAL) allow(match, seen->allowance, seen->tolerance);
        allow_rerouting(self, match, usual);
        if (is_result) widen_tolerance(self, match, usual);
    }
    if (is_result) keep_recent(self, digest_of(match), match);
    if (is_result && self->class == TD_ALLOCATES) keep_recent(self, buffer_digest(match), match);
}

static void judge_match(op_judgement *self, td_match *match, double usual) {
    match->tolerance = td_leaf_is_discrete(match->target) ? 0 : usual;
    if (differs(match)) judge_difference(self, match, usual);
    match->verdict = verdict_on(match);
}

static void note_noise(td_judge *judge, const td_match *match) {
    if (!judge->has_diverged) judge->noise = fmax(judge->noise, match->error);
}

static void judge_input(op_judgement *self, td_match *match) {
    judge_match(self, match, usual_tolerance(self, precision_of(match), INFINITY));
    if (match->is_swamped) self->input_error = INFINITY;
    self->has_index |= match->target->is_tensor && td_leaf_is_discrete(match->target);
    self->has_other_argument |= !match->target->is_tensor && match->verdict == TD_ERROR;
    if (match->verdict == TD_UNCHECKED || match->allowance == TD_INCIDENTAL) return;
    self->input_error = fmax(self->input_error, match->error);
    if (match->verdict == TD_PASS) note_noise(self->judge, match);
    if (match->verdict != TD_WARNING || match->allowance == TD_NO_ALLOWANCE) return;
    self->allowed_error =
        fmax(self->allowed_error, td_leaf_is_discrete(match->target) ? 1 : fmin(1, match->error));
}

static void judge_result(op_judgement *self, td_match *match, double usual) {
    td_judge *judge = self->judge;
    judge_match(self, match, usual);
    judge->has_diverged |= match->verdict == TD_ERROR;
    if (match->allowance == TD_NO_ALLOWANCE || td_op_has_threshold(self->op))
        note_noise(judge, match);
}

static void note_type_and_size(op_judgement *self, const td_match *match) {
    td_judge *judge = self->judge;
    td_precision precision = precision_of(match);
    self->precision = coarser(self->precision, precision);
    /* Statistics can be equal although the elements are not. */
    if (match->evidence == TD_BY_STATISTIC || differs(match)) {
        judge->coarsest = coarser(judge->coarsest, precision);
        judge->of_all_steps = coarser(judge->of_all_steps, precision);
    }
    if (!match->target->is_tensor || precision == TD_NOT_ROUNDED) return;
    self->largest_norm = fmax(self->largest_norm, td_match_norm(match));
    self->largest_count = fmax(self->largest_count, match->target->count);
}

/* The entry of a lone bias's gradient has no other tensor to show how large the terms of its sum
 * are. They are the gradients of the backward before it. */
static void carry_size_of_terms(op_judgement *self) {
    td_judge *judge = self->judge;
    if (self->op->direction == TD_BACKWARD) {
        judge->backward_norm = self->largest_norm;
        judge->backward_count = self->largest_count;
    } else if (self->op->direction == TD_PARAMETERS_GRAD && self->call->count == 1) {
        self->largest_norm = fmax(self->largest_norm, judge->backward_norm);
        self->largest_count = fmax(self->largest_count, judge->backward_count);
    }
}

/* An integer is never paired with a float, but a division that truncates is a fault. */
static void judge_retyped_result(op_judgement *self, td_match *match, double usual) {
    td_match pair = {match->op, match->golden_op, .target = match->target,
                     .golden = match->retyped};
    if (!pair.target->is_tensor || !pair.golden->is_tensor ||
        td_leaf_is_discrete(pair.target) == td_leaf_is_discrete(pair.golden))
        return;
    td_measure(&pair, TD_NO_CHECKSUMS);
    pair.tolerance = fmax(usual, usual_tolerance(self, precision_of(&pair), INFINITY));
    if (differs(&pair)) judge_difference(self, &pair, pair.tolerance);
    if (verdict_on(&pair) == TD_ERROR) match->verdict = TD_ERROR;
}

/* Whether the two calls take tensors, and not one in the same shape. */
static bool all_input_shapes_differ(const td_op_matches *call) {
    bool has_tensor = false;
    TD_EACH_MATCH (match, call) {
        if (!td_is_matched(match) || !match->target->is_tensor || td_is_result(match->target->role))
            continue;
        if (match->evidence != TD_BY_SHAPE || match->error == 0) return false;
        has_tensor = true;
    }
    return has_tensor;
}

static void mark_unrelated(const td_op_matches *call) {
    TD_EACH_MATCH (match, call) {
        if (!td_is_matched(match)) continue;
        match->allowance = TD_UNRELATED;
        match->verdict = differs(match) ? TD_WARNING : TD_UNCHECKED;
    }
}

static bool has_unseen_inputs(const op_judgement *self) {
    return has_remote_inputs(self) || td_dump_key_is_module(self->op->key) ||
           td_is_result(td_match_leaf(self->call->matches)->role);
}

/* Two formulas for an activation can be closer than float32's tolerance, which allows for long
 * sums. */
static bool is_other_activation(const op_judgement *self) {
    return self->op->direction == TD_FORWARD && self->judge->coarsest == TD_SINGLE &&
           (self->has_other_argument || td_classes_differ(self->op, self->call->golden_op)) &&
           td_op_is_activation(self->op);
}

static double tolerance_of_results(const op_judgement *self) {
    double usual = usual_tolerance(self, self->precision,
                                   has_unseen_inputs(self) ? INFINITY : self->input_error);
    if (user_set_tolerance(self)) return usual;
    if (is_other_activation(self))
        return fmin(usual, fmax(ACTIVATION_SHARE * usual, TD_GROWTH * self->input_error));
    return has_remote_inputs(self) ? REMOTE_FACTOR * usual : usual;
}

/* Adam divides a gradient by its own size. So a weight whose true gradient is zero, such as the
 * bias of the keys, takes full steps in the direction of rounding noise, and to no effect. */
static void allow_drift(const op_judgement *self) {
    if (self->judge->steps == 1 || self->judge->has_diverged || user_set_tolerance(self)) return;
    TD_EACH_MATCH (match, self->call) {
        if (match->verdict != TD_ERROR || match->checksums_differ || !isfinite(match->error) ||
            !match->target->is_tensor || !td_op_takes_weight(self->op, match->target))
            continue;
        allow(match, TD_DRIFT, ANY_ERROR);
        match->verdict = verdict_on(match);
    }
}

void td_judge_op(td_judge *judge, const td_op_matches *call) {
    op_judgement self = {.judge = judge, .call = call, .op = call->op, .largest_count = 1};
    TD_EACH_MATCH (match, call) {
        match->verdict = TD_UNCHECKED;
        match->tolerance = NAN;
        if (td_is_matched(match)) note_type_and_size(&self, match);
    }
    if (!call->op || call->count == 0) return;
    if (call->is_guess && all_input_shapes_differ(call)) {
        mark_unrelated(call);
        return;
    }
    carry_size_of_terms(&self);
    self.class = td_op_classify(call->op->key);
    judge->has_chosen |= judge->coarsest >= TD_HALF && td_op_chooses(call->op);
    TD_EACH_MATCH (match, call)
        if (td_is_matched(match) && !td_is_result(match->target->role)) judge_input(&self, match);

    double usual = tolerance_of_results(&self);
    judge->has_passed_threshold |= td_op_has_threshold(call->op);
    judge->noise *= NOISE_DECAY;
    TD_EACH_MATCH (match, call) {
        if (!match->target || !td_is_result(match->target->role)) continue;
        if (match->golden) judge_result(&self, match, usual);
        if (match->retyped) judge_retyped_result(&self, match, usual);
    }
    allow_drift(&self);
}
