#include "ext/compare/output/columns.h"

#include "ext/compare/judge/metrics.h"
#include "ext/compare/judge/msprobe_verdict.h"
#include "ext/compare/judge/reason.h"
#include "ext/compare/judge/verdict.h"

#include <math.h>

enum {
    RANK,
    STEP,
    SEQ,
    NAME,
    GOLDEN_NAME,
    STATUS,
    VERDICT,
    MSPROBE_VERDICT,
    REASON,
    GAPS, /* a difference and a ratio for each statistic */
    ELEMENTS = GAPS + 2 * TD_LEAF_STATISTICS,
    ERROR = ELEMENTS + TD_ELEMENT_METRICS,
    TOLERANCE,
    OP,
    ROLE,
    MODULE,
    ORDINAL,
    GOLDEN_RANK,
    GOLDEN_STEP,
    GOLDEN_SEQ,
    COLUMNS
};
_Static_assert((int)COLUMNS == (int)TD_MATCH_COLUMNS, "a column is missing");

const td_statistic td_column_statistics[TD_LEAF_STATISTICS] = {TD_MAX, TD_MIN, TD_MEAN, TD_NORM};

double td_element_metric(const td_match *match, int index) {
    if (!match->files) return NAN;
    const td_element_metrics *all = &match->files->msprobe;
    const double metrics[TD_ELEMENT_METRICS] = {all->cosine,      all->euc_dist,   all->max_abs_err,
                                                all->max_rel_err, all->within_1e3, all->within_5e3};
    return metrics[index];
}

static double real_column(const td_match *match, int column) {
    if (column == ERROR && match->is_swamped && match->verdict == TD_UNCHECKED) return NAN;
    if (column >= ERROR) return column == ERROR ? match->error : match->tolerance;
    if (column >= ELEMENTS) return td_element_metric(match, column - ELEMENTS);
    td_gap gap = td_gap_in(match, td_column_statistics[(column - GAPS) / 2]);
    return (column - GAPS) % 2 ? gap.ratio : gap.difference;
}

static td_field reason_of(const td_match *match, td_buffer *room) {
    room->size = 0;
    td_match_explain(match, room);
    return td_txt(room->size > 0 ? td_buffer_text(room) : TD_NO_TEXT);
}

static td_field name_of(const td_leaf *leaf) {
    return td_txt(leaf ? leaf->name : TD_NO_TEXT);
}

static td_field seq_of(const td_op *op) {
    return td_int(op ? op->seq : TD_NO_INT);
}

static td_field other_column(const td_op_matches *call, const td_match *match, int column,
                             td_buffer *room) {
    static const char *const roles[] = {"input", "parameter", "output", "grad", "debug"};
    const td_op *op = call->op ? call->op : call->golden_op;
    switch (column) {
    case RANK:
        return td_int(call->rank_step.rank);
    case STEP:
        return td_int(call->rank_step.step);
    case SEQ:
        return seq_of(match->op);
    case NAME:
        return name_of(match->target);
    case GOLDEN_NAME:
        return name_of(match->golden);
    case STATUS:
        return td_str(td_is_matched(match) ? "matched"
                      : match->target      ? "target_only"
                                           : "golden_only");
    case VERDICT:
        return td_str(td_verdict_names[match->verdict]);
    case MSPROBE_VERDICT:
        return td_str(match->target ? td_verdict_names[td_msprobe_verdict(match)] : NULL);
    case REASON:
        return reason_of(match, room);
    case OP:
        return td_txt(op->key);
    case ROLE:
        return td_str(roles[td_match_leaf(match)->role]);
    case MODULE:
        return td_txt(td_op_module(op));
    case ORDINAL:
        return td_int(call->first_ordinal + (match - call->matches));
    case GOLDEN_RANK:
        return td_int(call->golden_rank_step.rank);
    case GOLDEN_STEP:
        return td_int(call->golden_rank_step.step);
    default:
        return seq_of(match->golden_op);
    }
}

td_column_value td_match_column(const td_op_matches *call, const td_match *match, int column,
                                td_buffer *room) {
    if (column >= GAPS && column <= TOLERANCE)
        return (td_column_value){real_column(match, column), td_int(TD_NO_INT)};
    return (td_column_value){NAN, other_column(call, match, column, room)};
}

const char *const td_divergence_column_names[TD_DIVERGENCE_COLUMNS] = {
    "rank", "step", "op", "name", "module", "source", "reason", "cause", "golden_op", "seq"};

td_field td_divergence_column(const td_divergence *found, int column) {
    const td_field fields[TD_DIVERGENCE_COLUMNS] = {td_int(found->rank_step.rank),
                                                    td_int(found->rank_step.step),
                                                    td_txt(found->op),
                                                    td_txt(found->name),
                                                    td_txt(found->module),
                                                    td_txt(found->source),
                                                    td_txt(found->reason),
                                                    td_txt(found->cause),
                                                    td_txt(found->golden_op),
                                                    td_int(found->seq)};
    return fields[column];
}
