#include "ext/compare/judge/blind_spot.h"

#include "ext/compare/judge/traits.h"

#define WHAT_WOULD_SHOW " (a dump with task \"tensor\" or summary_mode \"md5\" would)"

static bool is_known_only_in_part(const td_match *match) {
    if (!td_is_matched(match) || !match->target->is_tensor || td_is_result(match->target->role))
        return false;
    return match->evidence == TD_BY_STATISTIC || match->evidence == TD_NO_EVIDENCE;
}

static bool is_square(td_text shape) {
    td_text_cut_prefix(&shape, "[");
    td_text_cut_suffix(&shape, "]");
    td_text rows = td_text_take_first(&shape, ',');
    return shape.data && td_text_equal(rows, shape);
}

/* Words that the name of the input completes, or NULL. */
static const char *what_is_hidden(const td_match *input) {
    const td_leaf *leaf = input->target;
    if (!is_known_only_in_part(input) || leaf->count <= 1) return NULL;
    if (input->is_swamped) return "another mask, or other scores behind it, at ";
    if (td_leaf_is_discrete(leaf)) return "other tokens, indices or mask bits at ";
    if (is_square(leaf->shape) && td_op_takes_weight(input->op, leaf))
        return "a transposed weight at ";
    return NULL;
}

const td_match *td_find_blind_spot(const td_op_matches *call) {
    TD_EACH_MATCH (match, call)
        if (what_is_hidden(match)) return match;
    return NULL;
}

static bool has_input_known_only_in_part(const td_op_matches *call) {
    TD_EACH_MATCH (match, call)
        if (is_known_only_in_part(match)) return true;
    return false;
}

void td_explain_agreeing_inputs(const td_op_matches *call, td_buffer *out) {
    const td_match *blind = td_find_blind_spot(call);
    if (blind) {
        td_text place = td_leaf_place(blind->op, blind->target);
        td_text_cut_prefix(&place, ".");
        td_buffer_add_string(out, "unseen: the statistics of its inputs agree, but cannot show ");
        td_buffer_add_string(out, what_is_hidden(blind));
        td_buffer_add(out, place);
        td_buffer_add_string(out, WHAT_WOULD_SHOW);
    } else if (has_input_known_only_in_part(call)) {
        td_buffer_add_string(out, "operator: the statistics of its inputs agree, but cannot show "
                                  "elements in another order" WHAT_WOULD_SHOW);
    } else if (td_op_is_gradient(call->op)) {
        td_buffer_add_string(out, "operator: the gradients that it was given agree");
    } else {
        td_buffer_add_string(out, "operator: all that it was given agrees");
    }
}
