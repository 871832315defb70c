#include "ext/compare/input/argument.h"

#include "loaders/base/number.h"

#include <math.h>

static const char *const peer_keys[] = {"src", "dst", "group_src", "group_dst", NULL};
static const char process_group[] = "torch.ProcessGroup";

bool td_argument_is_scalar(const td_leaf *leaf) {
    return !leaf->is_tensor && leaf->text.data && !td_text_is(leaf->dtype, "slice") &&
           !td_text_is(leaf->dtype, "torch.Size");
}

bool td_argument_is_peer(const td_leaf *leaf) {
    td_text name = leaf->name;
    return !leaf->is_tensor && (td_text_is(leaf->dtype, process_group) ||
                                td_text_is_among(td_text_take_last(&name, '.'), peer_keys));
}

static void print_as_python(const td_json_value *value, td_buffer *out) {
    if (value->type == TD_JSON_ARRAY) {
        td_buffer_add_char(out, '[');
        TD_JSON_EACH (element, value) {
            if (element > value + 1) td_buffer_add_string(out, ", ");
            print_as_python(element, out);
        }
        td_buffer_add_char(out, ']');
    } else if (value->type == TD_JSON_BOOL) {
        td_buffer_add_string(out, td_json_truth(value) ? "True" : "False");
    } else if (value->type == TD_JSON_NUMBER || value->type == TD_JSON_STRING) {
        td_buffer_add(out, value->text); /* Python wrote the dump, so numbers are in its form */
    } else {
        td_buffer_add_string(out, "None");
    }
}

static const char *python_class(const td_json_value *value) {
    if (!value || value->type == TD_JSON_NULL) return "<class 'NoneType'>";
    if (value->type == TD_JSON_BOOL) return "<class 'bool'>";
    if (value->type == TD_JSON_STRING) return "<class 'str'>";
    if (value->type == TD_JSON_ARRAY) return "<class 'list'>";
    if (value->type == TD_JSON_OBJECT) return "<class 'dict'>";
    td_text digits = value->text;
    td_text_cut_prefix(&digits, "-");
    return td_text_is_digits(digits) ? "<class 'int'>" : "<class 'float'>";
}

static void read_number(td_text type, const td_json_value *value, td_leaf *leaf) {
    bool is_nan = td_text_is(value->text, "NaN") && !td_text_is(type, "str");
    double number = 0;
    if (!(is_nan || value->type == TD_JSON_NUMBER) || !td_parse_double(value->text, &number))
        return;
    if (!isfinite(number)) {
        leaf->dtype = td_text_of("<class 'float'>");
        leaf->text = td_text_of(is_nan ? "nan" : number > 0 ? "inf" : "-inf");
    }
    leaf->known = TD_DUMP_SET;
    for (int i = 0; i < TD_LEAF_STATISTICS; i++)
        leaf->of[i] = number;
}

static int read_value(td_text type, const td_json_value *value, td_arena *arena, td_leaf *leaf) {
    if (!value || value->type == TD_JSON_NULL) return SQLITE_OK;
    td_buffer text = {0};
    print_as_python(value, &text);
    leaf->text = td_buffer_text(&text);
    bool is_kept = !text.failed && td_arena_keep(arena, &leaf->text);
    td_buffer_free(&text);
    read_number(type, value, leaf);
    return is_kept ? SQLITE_OK : SQLITE_NOMEM;
}

static td_role role_of(const td_op *op, td_text place) {
    if (op->direction == TD_DEBUG) return TD_SAVED;
    if (op->direction == TD_PARAMETERS_GRAD) return TD_GRAD;
    td_text section = td_text_take_first(&place, '.');
    if (td_text_is(section, "output")) return TD_OUTPUT;
    return td_text_is(section, "parameters") ? TD_PARAMETER : TD_INPUT;
}

static int read_name(const td_op *op, td_text place, td_arena *arena, td_leaf *leaf) {
    size_t size = op->key.size + (place.size > 0 ? 1 + place.size : 0);
    char *name = td_arena_alloc(arena, size + 1);
    if (!name) return SQLITE_NOMEM;
    memcpy(name, op->key.data, op->key.size);
    name[op->key.size] = '.';
    memcpy(name + op->key.size + 1, place.data, place.size);
    leaf->name = (td_text){name, size};
    return SQLITE_OK;
}

int td_argument_read(const td_op *op, const td_json_value *member, td_arena *arena, td_leaf *leaf) {
    *leaf = (td_leaf){.role = role_of(op, member->key), .requires_grad = -1, .count = 1};
    int rc = read_name(op, member->key, arena, leaf);
    if (rc != SQLITE_OK || member->type == TD_JSON_NULL) return rc;

    td_text type = td_json_text(td_json_member(member, "type"));
    const char *value_key = td_text_is(type, process_group) ? "group_ranks" : "value";
    const td_json_value *value = type.size > 0 ? td_json_member(member, value_key) : member;
    bool is_slice = td_text_is(type, "slice");
    bool is_size = td_text_is(type, "torch.Size");
    leaf->dtype = type;
    bool keeps_type =
        is_slice || is_size || td_text_is(type, "ellipsis") || td_argument_is_peer(leaf);
    if (!keeps_type || type.size == 0) leaf->dtype = td_text_of(python_class(value));
    rc = read_value(type, value, arena, leaf);
    leaf->shape = is_size ? leaf->text : td_text_of(is_slice ? "(3,)" : "[]");
    return rc;
}
