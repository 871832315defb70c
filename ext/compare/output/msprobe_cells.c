#include "ext/compare/output/msprobe_cells.h"

#include "ext/compare/input/argument.h"
#include "ext/compare/judge/metrics.h"
#include "ext/compare/judge/msprobe_verdict.h"
#include "ext/compare/judge/verdict.h"
#include "ext/compare/output/columns.h"
#include "ext/export/text_file.h"
#include "ext/glue/json_real.h"
#include "loaders/base/number.h"

#include <math.h>

void td_msprobe_write_header(td_buffer *out, td_mode mode) {
    static const char *const metrics[] = {
        [TD_STATISTICS_MODE] = "Max diff,Min diff,Mean diff,L2norm diff,MaxRelativeErr,"
                               "MinRelativeErr,MeanRelativeErr,NormRelativeErr,",
        [TD_CHECKSUM_MODE] = "NPU MD5,BENCH MD5,",
        [TD_TENSOR_MODE] = "Cosine,EucDist,MaxAbsErr,MaxRelativeErr,One Thousandth Err Ratio,"
                           "Five Thousandths Err Ratio,",
    };
    td_buffer_add_string(out, "NPU Name,Bench Name,NPU Dtype,Bench Dtype,NPU Tensor Shape,"
                              "Bench Tensor Shape,NPU Requires_grad,Bench Requires_grad,");
    td_buffer_add_string(out, metrics[mode]);
    if (mode != TD_CHECKSUM_MODE)
        td_buffer_add_string(out, "NPU max,NPU min,NPU mean,NPU l2norm,"
                                  "Bench max,Bench min,Bench mean,Bench l2norm,");
    td_buffer_add_string(out, "Requires_grad Consistent,Result,Err_message,");
}

/* Only for words of our own, which need no quotes. */
static void write_word(td_buffer *out, const char *word) {
    td_buffer_add_string(out, word);
    td_buffer_add_char(out, ',');
}

static void write_text(td_buffer *out, td_text text) {
    td_write_csv_text(out, text.data ? text : td_text_of("N/A"));
    td_buffer_add_char(out, ',');
}

static void write_room(td_buffer *out, td_buffer *room) {
    write_text(out, td_buffer_text(room));
    out->failed |= room->failed;
}

static void write_number(td_buffer *out, double value, const char *unit) {
    if (isfinite(value)) td_json_write_real(out, value);
    write_word(out, isfinite(value) ? unit : isnan(value) ? "Nan" : value > 0 ? "inf" : "-inf");
}

static void write_shape(td_buffer *out, const td_leaf *leaf, td_buffer *room) {
    if (!leaf || !leaf->is_tensor || !leaf->shape.data) {
        write_text(out, leaf ? leaf->shape : TD_NO_TEXT);
        return;
    }
    room->size = 0;
    for (td_text rest = leaf->shape; rest.data;) {
        td_buffer_add(room, td_text_take_first(&rest, ','));
        if (rest.data) td_buffer_add_string(room, ", ");
    }
    write_room(out, room);
}

static int requires_grad(const td_leaf *leaf) {
    return leaf ? leaf->requires_grad : -1;
}

static void write_truth(td_buffer *out, int truth) {
    write_word(out, truth < 0 ? "N/A" : truth ? "True" : "False");
}

static void write_statistic(td_buffer *out, const td_leaf *leaf, td_statistic statistic) {
    double value = leaf->of[statistic];
    const char *family = leaf->type ? leaf->type->family : "";
    bool is_extreme = statistic == TD_MAX || statistic == TD_MIN;
    if (!(leaf->known & TD_BIT(statistic))) {
        write_text(out, td_argument_is_scalar(leaf) ? leaf->text : td_text_of("None"));
    } else if (!isfinite(value)) {
        write_word(out, isnan(value) ? "Nan" : value > 0 ? " inf" : " -inf");
    } else if (!leaf->is_tensor) {
        td_buffer_add(out, leaf->text); /* a number, whose minus is no formula */
        write_word(out, "");
    } else if (is_extreme && strcmp(family, "bool") == 0) {
        write_truth(out, value != 0);
    } else if (is_extreme && td_leaf_is_discrete(leaf) && fabs(value) < TD_INT_LIMIT &&
               value == floor(value)) {
        td_buffer_add_int(out, (int64_t)value);
        write_word(out, "");
    } else {
        write_number(out, value, "");
    }
}

static void write_statistics(td_buffer *out, const td_leaf *leaf) {
    for (int i = 0; i < TD_LEAF_STATISTICS; i++) {
        if (leaf)
            write_statistic(out, leaf, td_column_statistics[i]);
        else
            write_word(out, "N/A");
    }
}

static void write_gap(td_buffer *out, td_gap gap, bool is_relative) {
    static const char *const words[TD_GAP_FINITE + 1] = {[TD_GAP_UNMATCHED] = "N/A",
                                                         [TD_GAP_NONE] = "0",
                                                         [TD_GAP_DEVICES] = "N/A",
                                                         [TD_GAP_NOT_NUMBERS] = "Diff"};
    if (words[gap.kind])
        write_word(out, words[gap.kind]);
    else
        write_number(out, is_relative ? gap.ratio * 100 : gap.difference, is_relative ? "%" : "");
}

static void write_element_metric(td_buffer *out, const td_match *match, int index) {
    enum { MAX_ABS_ERR = 2, MAX_REL_ERR };
    td_pair_status status = match->files ? match->files->status : TD_PAIR_UNREADABLE;
    bool is_of_scalars = index == MAX_ABS_ERR || index == MAX_REL_ERR;
    if (status == TD_PAIR_COMPARED || (status == TD_PAIR_SCALAR && is_of_scalars))
        write_number(out, td_element_metric(match, index), "");
    else if (status == TD_PAIR_SHAPES_DIFFER)
        write_word(out, "shape unmatched");
    else
        write_word(out, status == TD_PAIR_NONFINITE_DIFFER ? "N/A" : "unsupported");
}

static void write_metrics(td_buffer *out, td_mode mode, const td_match *match) {
    td_checksum_room room;
    if (mode == TD_CHECKSUM_MODE) {
        write_text(out, td_msprobe_checksum(match->target, room));
        write_text(out, td_msprobe_checksum(match->golden, room));
        return;
    }
    for (int i = 0; mode == TD_TENSOR_MODE && i < TD_ELEMENT_METRICS; i++)
        write_element_metric(out, match, i);
    for (int i = 0; mode == TD_STATISTICS_MODE && i < 2 * TD_LEAF_STATISTICS; i++)
        write_gap(out, td_gap_in(match, td_column_statistics[i % TD_LEAF_STATISTICS]),
                  i >= TD_LEAF_STATISTICS);
    write_statistics(out, match->target);
    write_statistics(out, match->golden);
}

void td_msprobe_write_match(td_buffer *out, td_mode mode, const td_match *match, td_buffer *room) {
    const td_leaf *target = match->target, *golden = match->golden;
    write_text(out, target->name);
    write_text(out, golden ? golden->name : TD_NO_TEXT);
    write_text(out, target->dtype);
    write_text(out, golden ? golden->dtype : TD_NO_TEXT);
    write_shape(out, target, room);
    write_shape(out, golden, room);
    write_truth(out, requires_grad(target));
    write_truth(out, requires_grad(golden));
    write_metrics(out, mode, match);
    write_truth(out, requires_grad(target) == requires_grad(golden));
    write_word(out, td_verdict_names[td_msprobe_verdict(match)]);
    room->size = 0;
    td_msprobe_explain(match, room);
    write_room(out, room);
}

/* Appends an element to a list as Python prints it, so that ast.literal_eval reads it back. */
static void add_python_string(td_buffer *list, td_text text) {
    static const char controls[] = "\n\r\t", letters[] = "nrt";
    char quote = td_text_has(text, "'") && !td_text_has(text, "\"") ? '"' : '\'';
    td_buffer_add_string(list, list->size > 0 ? ", " : "[");
    td_buffer_add_char(list, quote);
    for (const char *at = text.data; at < td_text_end(text); at++) {
        const char *control = *at ? strchr(controls, *at) : NULL;
        if (control || *at == quote || *at == '\\') td_buffer_add_char(list, '\\');
        td_buffer_add_bytes(list, control ? &letters[control - controls] : at, 1);
    }
    td_buffer_add_char(list, quote);
}

void td_msprobe_write_stack(td_buffer *out, td_text stack, td_buffer *room) {
    cJSON *frames;
    out->failed |= td_parse_document(stack, &frames, NULL) != SQLITE_OK;
    room->size = 0;
    for (const cJSON *frame = frames ? frames->child : NULL; frame; frame = frame->next)
        if (cJSON_IsString(frame)) add_python_string(room, td_text_of(frame->valuestring));
    td_buffer_add_string(room, room->size > 0 ? "]" : "N/A");
    write_room(out, room);
    cJSON_Delete(frames);
}

static td_text file_name(const td_leaf *leaf) {
    if (!leaf) return td_text_of("N/A");
    return leaf->file.data ? leaf->file : td_text_of("-1");
}

void td_msprobe_write_file_names(td_buffer *out, const td_match *match, td_buffer *room) {
    room->size = 0;
    add_python_string(room, file_name(match->target));
    add_python_string(room, file_name(match->golden));
    td_buffer_add_char(room, ']');
    write_room(out, room);
}
