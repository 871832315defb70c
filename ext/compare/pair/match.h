/* One row of a comparison: a leaf of each run, or of only one. */
#ifndef TD_MATCH_H
#define TD_MATCH_H
#include "ext/compare/input/run.h"
#include "ext/compare/tensor/pair.h"

typedef enum td_verdict { TD_PASS, TD_WARNING, TD_ERROR, TD_UNCHECKED, TD_VERDICTS } td_verdict;

/* What the error of a match was found from. */
typedef enum td_evidence {
    TD_NO_EVIDENCE,
    TD_BY_VALUE, /* of a plain value */
    TD_BY_SHAPE,
    TD_BY_CHECKSUM,
    TD_BY_STATISTIC,
    TD_BY_ELEMENTS,
} td_evidence;

/* Why a difference beyond the usual tolerance is not counted as an error. */
typedef enum td_allowance {
    TD_NO_ALLOWANCE,
    TD_UNWRITTEN,    /* it is memory that nothing has written yet */
    TD_UNRELATED,    /* the two calls may share only their name */
    TD_INCIDENTAL,   /* it describes the machine, such as a device, and not the model */
    TD_CANCELLATION, /* it is a sum whose terms cancel */
    TD_UNDERFLOW,    /* it is near the smallest float16 */
    TD_THRESHOLD,    /* rounding may have changed the outcome of a comparison, as in a ReLU */
    TD_REROUTED,     /* rounding may have sent a token to another expert */
    TD_DRIFT,        /* it is a small weight that the optimizer has moved by noise */
    TD_INHERITED,    /* it was computed from a value that has an allowance */
} td_allowance;

typedef struct td_match {
    const td_op *op, *golden_op; /* either leaf, with its op, may be NULL */
    const td_leaf *target, *golden;
    const td_leaf *retyped; /* the other run's leaf at this place, if their types kept them apart */
    const td_tensor_pair *files; /* NULL unless the elements were to be compared */

    /* The metrics. */
    double error; /* relative to the size of the tensor; NaN if there is no evidence */
    td_evidence evidence;
    td_statistic worst; /* with TD_BY_STATISTIC */
    bool checksums_differ;
    bool is_swamped; /* by a mask, so that `error` is only a lower bound */

    /* The verdicts. */
    double tolerance; /* NaN if none applies */
    td_verdict verdict;
    td_allowance allowance;
    unsigned msprobe_rules; /* a bit for each that fired */
} td_match;

/* The matches of one op: those of the target's leaves, then what only its partner has. */
typedef struct td_op_matches {
    td_rank_step rank_step, golden_rank_step;
    const td_op *op, *golden_op; /* either may be NULL */
    int64_t first_ordinal;       /* of its matches among those of the dump */
    bool is_guess; /* nothing but their names says that the two ops are the same call */
    td_match *matches;
    size_t count;
} td_op_matches;

#define TD_EACH_MATCH(match, call)                                                                 \
    for (td_match * (match) = (call)->matches; (match) < (call)->matches + (call)->count; (match)++)

static inline bool td_is_matched(const td_match *match) {
    return match->target && match->golden;
}

/* The target's, or else the golden's. */
static inline const td_leaf *td_match_leaf(const td_match *match) {
    return match->target ? match->target : match->golden;
}

/* The two are modules of one framework in one place, but of different classes. */
static inline bool td_classes_differ(const td_op *op, const td_op *golden_op) {
    if (!golden_op) return false;
    if (td_text_starts_with(op->key, "Cell.") != td_text_starts_with(golden_op->key, "Cell."))
        return false;
    return !td_text_equal(td_op_class_name(op), td_op_class_name(golden_op)) &&
           td_text_equal(td_op_path(op), td_op_path(golden_op));
}

static inline bool td_match_is_unreadable(const td_match *match) {
    return match->files && match->files->status == TD_PAIR_UNREADABLE;
}

#endif
