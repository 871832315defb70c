#include "ext/compare/judge/msprobe_verdict.h"

#include "ext/compare/input/argument.h"
#include "ext/compare/judge/metrics.h"

#include <math.h>
#include <zlib.h>

typedef enum rule {
    NONFINITE,
    NORM_ERROR,
    THOUSANDTH,
    REQUIRES_GRAD,
    SCALAR,
    DTYPE,
    SHAPE,
    NORM_GROWTH,
    COSINE,
    CHECKSUM,
    NO_CHECKSUM,
    RULES
} rule;

/* Scripts search its CSVs for these texts. */
static const char *const messages[RULES] = {
    "error: There is nan/inf/-inf in the maximum or minimum value of NPU.",
    "error: The NormRelativeErr of output is greater than 0.5.",
    "error: The input/parameters of One Thousandth Err Ratio > 0.9 while the output < 0.6.",
    "error: The Required_Grad of NPU and Bench are inconsistent",
    "error: The scalar parameters of NPU and Bench are inconsistent.",
    "error: The dtype of NPU and Bench are inconsistent.",
    "error: The shape of NPU and Bench are inconsistent.",
    "warning: The norm relative error of output is 10 times that of input.",
    "warning: The input/parameters of Cosine > 0.9, and input/parameters - output > 0.1",
    "error: The CRC-32 value of NPU differs from that of the bench.",
    "warning: Only one of NPU and Bench has a CRC-32 value.",
};
enum { WARNINGS = 1 << NORM_GROWTH | 1 << COSINE | 1 << NO_CHECKSUM };

static const char *const exempt[] = {"empty",         "empty_like",
                                     "empty_strided", "empty_with_format",
                                     "new_empty",     "new_empty_strided",
                                     "numpy",         "to",
                                     "__setitem__",   NULL};
static const char *const with_unchecked_inputs[] = {"_reduce_scatter_base", "_all_gather_base",
                                                    "all_to_all_single", "batch_isend_irecv", NULL};

/* The worst of an op's inputs, or of its outputs. */
typedef struct extremes {
    double norm_error, thousandth, cosine;
} extremes;

static void fire_if(bool condition, td_match *match, rule fired) {
    if (condition) match->msprobe_rules |= 1U << fired;
}

static bool is_output(const td_match *match) {
    return match->target && td_text_has(match->target->name, ".output.");
}

td_text td_msprobe_checksum(const td_leaf *leaf, td_checksum_room room) {
    if (!leaf || !leaf->dtype.data) return TD_NO_TEXT;
    if (leaf->checksum.data) return leaf->checksum;
    if (td_argument_is_peer(leaf)) return leaf->text;
    unsigned long crc = crc32_z(0, (const Bytef *)leaf->text.data, leaf->text.size);
    return td_text_of(sqlite3_snprintf(sizeof(td_checksum_room), room, "%08lx", crc));
}

static void check_checksums(td_match *match) {
    td_checksum_room rooms[2];
    td_text target = td_msprobe_checksum(match->target, rooms[0]);
    td_text golden = td_msprobe_checksum(match->golden, rooms[1]);
    fire_if(!td_text_equal(target, golden), match,
            target.data && golden.data ? CHECKSUM : NO_CHECKSUM);
}

static bool has_nonfinite_extreme(const td_leaf *leaf) {
    return leaf && (((leaf->known & TD_BIT(TD_MAX)) && !isfinite(leaf->of[TD_MAX])) ||
                    ((leaf->known & TD_BIT(TD_MIN)) && !isfinite(leaf->of[TD_MIN])));
}

static void check_leaves(td_match *match) {
    const td_leaf *target = match->target, *golden = match->golden;
    fire_if(has_nonfinite_extreme(target) && !has_nonfinite_extreme(golden), match, NONFINITE);
    if (!golden) return;
    bool are_scalars = td_text_starts_with(target->dtype, "<class") &&
                       td_text_starts_with(golden->dtype, "<class");
    fire_if(target->requires_grad != golden->requires_grad, match, REQUIRES_GRAD);
    fire_if(are_scalars && !is_output(match) && td_gap_in(match, TD_MAX).kind != TD_GAP_NONE, match,
            SCALAR);
    fire_if(!td_text_equal(target->dtype, golden->dtype) && !td_text_has(golden->name, "qkv") &&
                !td_text_has(golden->name, "gate_up"),
            match, DTYPE);
    fire_if(!td_text_equal(target->shape, golden->shape), match, SHAPE);
}

/* fmin and fmax skip NaN, as msprobe skips the cells that hold no number. */
static void widen(extremes *worst, const td_match *match) {
    double norm_error = td_gap_in(match, TD_NORM).ratio;
    if (isfinite(norm_error)) worst->norm_error = fmax(worst->norm_error, norm_error);
    if (!match->files) return;
    worst->thousandth = fmin(worst->thousandth, match->files->msprobe.within_1e3);
    worst->cosine = fmin(worst->cosine, match->files->msprobe.cosine);
}

static void check_outputs_against_inputs(const td_op_matches *call, td_mode mode) {
    extremes in = {0, 1, 1}, out = in;
    td_match *first_output = NULL;
    TD_EACH_MATCH (match, call) {
        if (!match->target) continue;
        bool is_out = is_output(match);
        widen(is_out ? &out : &in, match);
        if (is_out && !first_output) first_output = match;
    }
    if (!first_output) return;
    if (mode == TD_TENSOR_MODE) {
        fire_if(in.thousandth > 0.9 && out.thousandth < 0.1, first_output, THOUSANDTH);
        fire_if(in.cosine > 0.9 && in.cosine - out.cosine > 0.1, first_output, COSINE);
        return;
    }
    bool has_grown =
        in.norm_error == 0 ? out.norm_error > 0.1 : out.norm_error / in.norm_error > 10;
    fire_if(has_grown, first_output, NORM_GROWTH);
    TD_EACH_MATCH (match, call)
        fire_if(in.norm_error < 0.1 && fabs(td_gap_in(match, TD_NORM).ratio) > 0.5 &&
                    is_output(match),
                match, NORM_ERROR);
}

void td_msprobe_judge(const td_op_matches *call, td_mode mode) {
    if (!call->op) return;
    td_text rest = call->op->key;
    td_text_take_first(&rest, '.');
    td_text api = td_text_take_first(&rest, '.');
    if (td_text_is_among(api, exempt)) return;
    bool checks_inputs = !td_text_is_among(api, with_unchecked_inputs);
    TD_EACH_MATCH (match, call) {
        if (!match->target || (!checks_inputs && !is_output(match))) continue;
        if (mode == TD_CHECKSUM_MODE)
            check_checksums(match);
        else
            check_leaves(match);
    }
    if (checks_inputs && mode != TD_CHECKSUM_MODE) check_outputs_against_inputs(call, mode);
}

td_verdict td_msprobe_verdict(const td_match *match) {
    if (match->msprobe_rules & ~(unsigned)WARNINGS) return TD_ERROR;
    return match->msprobe_rules ? TD_WARNING : TD_PASS;
}

void td_msprobe_explain(const td_match *match, td_buffer *out) {
    const char *separator = "\"";
    td_buffer_add_char(out, '[');
    for (rule fired = NONFINITE; fired < RULES; fired++) {
        if (!(match->msprobe_rules & 1U << fired)) continue;
        td_buffer_add_string(out, separator);
        td_buffer_add_string(out, messages[fired]);
        td_buffer_add_char(out, '"');
        separator = ", \"";
    }
    td_buffer_add_char(out, ']');
}
