#include "ext/compare/judge/reason.h"

#include <math.h>
#include <stdarg.h>

static const char *const allowances[] = {
    [TD_UNWRITTEN] = "it is memory that has not been written yet",
    [TD_UNRELATED] = "the two calls may share only their name",
    [TD_INCIDENTAL] = "it describes the machine, not the model",
    [TD_CANCELLATION] = "it is a sum whose terms cancel",
    [TD_UNDERFLOW] = "it is near the smallest float16",
    [TD_THRESHOLD] = "rounding may have tipped a comparison",
    [TD_REROUTED] = "rounding may have sent a token to another expert",
    [TD_DRIFT] = "the optimizer may have moved it by the noise in its gradient",
    [TD_INHERITED] = "it was made from a value with a warning",
};

/* SQLite's printf, unlike the C library's, ignores the locale. */
static void add(td_buffer *out, const char *format, ...) {
    char text[512];
    va_list values;
    va_start(values, format);
    td_buffer_add_string(out, sqlite3_vsnprintf(sizeof text, text, format, values));
    va_end(values);
}

static void add_number(td_buffer *out, double value) {
    if (isnan(value))
        td_buffer_add_string(out, "NaN");
    else
        add(out, "%.7g", value);
}

static void add_both(td_buffer *out, const char *subject, td_text target, td_text golden) {
    td_buffer_add_string(out, subject);
    td_buffer_add(out, target);
    td_buffer_add_string(out, " against ");
    td_buffer_add(out, golden);
}

static td_text value_of(const td_leaf *leaf) {
    return leaf->text.data ? leaf->text : td_text_of(leaf->is_tensor ? "a tensor" : "None");
}

static td_text type_of(const td_leaf *leaf) {
    return leaf->dtype.data ? leaf->dtype : td_text_of("None");
}

static void explain_elements(const td_match *match, td_buffer *out) {
    const td_tensor_pair *files = match->files;
    long long nonfinite = files->nonfinite_mismatches + files->opposite_infinities;
    if (nonfinite > 0)
        add(out, "NaN or infinity on one side in %lld of %lld elements", nonfinite,
            (long long)files->target.count);
    else
        add(out, "elements up to %.3g apart", files->largest_difference);
}

static void explain_difference(const td_match *match, td_buffer *out) {
    const td_leaf *target = match->target, *golden = match->golden;
    if (match->evidence == TD_BY_VALUE) {
        add_both(out, "", value_of(target), value_of(golden));
    } else if (match->evidence == TD_BY_SHAPE) {
        add_both(out, "shape ", target->shape, golden->shape);
        if (td_text_equal(target->shape, golden->shape))
            add(out, ", but the files have different shapes");
    } else if (match->evidence == TD_BY_CHECKSUM ||
               (match->checksums_differ && !(match->error > match->tolerance))) {
        add_both(out, "checksum ", target->checksum, golden->checksum);
    } else if (match->evidence == TD_BY_ELEMENTS) {
        explain_elements(match, out);
    } else {
        add(out, "%s ", td_statistic_name(match->worst));
        add_number(out, target->of[match->worst]);
        add(out, " against ");
        add_number(out, golden->of[match->worst]);
    }
}

static void begin_clause(td_buffer *out, size_t start) {
    if (out->size > start) td_buffer_add_string(out, "; ");
}

static void explain_error(const td_match *match, td_buffer *out) {
    explain_difference(match, out);
    bool is_decisive = match->error > match->tolerance || !match->checksums_differ;
    if (isfinite(match->error) && match->tolerance > 0 && match->evidence != TD_BY_VALUE &&
        is_decisive)
        add(out, " (error %.3g, tolerance %.3g)", match->error, match->tolerance);
    if (match->allowance != TD_NO_ALLOWANCE && match->verdict != TD_ERROR)
        add(out, ", but %s", allowances[match->allowance]);
}

static void explain_one_side(const td_match *match, td_buffer *out) {
    add(out, "only the %s has it", match->target ? "target" : "golden");
    if (!match->retyped) return;
    add_both(out, " in this type: ", type_of(td_match_leaf(match)), type_of(match->retyped));
    if (match->verdict == TD_ERROR) add(out, ", and the values differ");
}

void td_match_explain(const td_match *match, td_buffer *out) {
    const td_leaf *target = match->target, *golden = match->golden;
    size_t start = out->size;
    if (!td_is_matched(match)) {
        explain_one_side(match, out);
        return;
    }
    if (match->is_swamped && match->verdict == TD_UNCHECKED)
        add(out, "a mask swamps its statistics, so its error is unknown");
    else if (match->error > 0 || match->checksums_differ)
        explain_error(match, out);
    else if (match->evidence == TD_NO_EVIDENCE)
        add(out, "the dumps hold nothing to compare it by");

    if (target->type && golden->type && target->type != golden->type) {
        begin_clause(out, start);
        add(out, "%s against %s", target->type->name, golden->type->name);
    }
    if (target->requires_grad + golden->requires_grad == 1) {
        begin_clause(out, start);
        add(out, "only the %s requires a gradient", target->requires_grad ? "target" : "golden");
    }
    if (td_match_is_unreadable(match)) {
        begin_clause(out, start);
        td_buffer_add_string(out, match->files->message);
    }
}
