#include "loaders/formats/dump/dump_tensor.h"

#include "loaders/base/number.h"
#include "loaders/read/json/json_write.h"

#define LARGEST_EXACT_INTEGER 9007199254740991.0

bool td_is_tensor(const td_json_value *value) {
    return td_json_is(td_json_member(value, "type"), TD_JSON_STRING) &&
           td_json_is(td_json_member(value, "dtype"), TD_JSON_STRING) &&
           td_json_is(td_json_member(value, "shape"), TD_JSON_ARRAY);
}

static td_statistic statistic_of(td_text key) {
    if (td_text_is(key, "Max")) return TD_MAX;
    if (td_text_is(key, "Min")) return TD_MIN;
    if (td_text_is(key, "Mean")) return TD_MEAN;
    return td_text_is(key, "Norm") ? TD_NORM : TD_NO_STATISTIC;
}

static bool is_sharding(td_text key) {
    return td_text_is(key, "device_mesh") || td_text_is(key, "placements") ||
           td_text_is(key, "layout") || td_text_is(key, "hsdp_shard_size");
}

static void copy_member(td_buffer *object, const td_json_value *member) {
    td_json_write_key(object, member->key);
    td_json_write_value(object, member);
}

/* Returns false if a double cannot hold the value: it is not a number, or too large an integer. */
static bool read_statistic(td_tensor_reader *reader, const td_json_value *member,
                           td_statistic statistic, td_values *values) {
    td_text text = member->type == TD_JSON_STRING ? td_text_trim(member->text) : member->text;
    double value;
    if (!td_parse_statistic(text, &value)) {
        reader->not_a_number = member->key;
        return false;
    }
    td_values_set(values, statistic, value);
    if (fabs(value) <= LARGEST_EXACT_INTEGER) return true;
    td_text_cut_prefix(&text, "-");
    return !td_text_is_digits(text);
}

static td_text *text_field(td_text key, td_row *row) {
    if (td_text_is(key, "type")) return &row->form.type;
    if (td_text_is(key, "dtype")) return &row->form.dtype;
    if (td_text_is(key, "md5")) return &row->checksum;
    return td_text_is(key, "data_name") ? &row->item.data_name : NULL;
}

/* False if the member has no field of its own. */
static bool read_member(td_tensor_reader *reader, const td_json_value *member, td_row *row) {
    td_statistic statistic = statistic_of(member->key);
    if (statistic != TD_NO_STATISTIC)
        return read_statistic(reader, member, statistic, &row->values);

    td_text *field = member->type == TD_JSON_STRING ? text_field(member->key, row) : NULL;
    if (field) {
        *field = member->text;
    } else if (td_text_is(member->key, "shape")) {
        reader->shape.size = 0;
        td_json_write_value(&reader->shape, member);
    } else if (member->type == TD_JSON_BOOL && td_text_is(member->key, "requires_grad")) {
        row->form.requires_grad = td_json_truth(member);
    } else if (is_sharding(member->key)) {
        copy_member(&reader->sharding, member);
    } else {
        return false;
    }
    return true;
}

/* The statistics that `tensor` has as null. */
static td_statistic_set null_statistics(const td_json_value *tensor) {
    td_statistic_set nulls = 0;
    TD_JSON_EACH (member, tensor)
        if (member->type == TD_JSON_NULL) nulls |= TD_BIT(statistic_of(member->key));
    return nulls & TD_DUMP_SET;
}

/* Graph mode computes all four statistics of every tensor, and writes null for each that is not
 * finite. A NaN spoils both extremes, so one that is null alone is infinite. Between finite
 * extremes, a sum has overflowed. */
static void restore_nonfinite(const td_json_value *tensor, td_values *values) {
    const td_statistic_set extremes = TD_BIT(TD_MAX) | TD_BIT(TD_MIN);
    td_statistic_set nulls = null_statistics(tensor);
    double meant[] = {
        [TD_NORM] = INFINITY, [TD_MAX] = INFINITY, [TD_MIN] = -INFINITY, [TD_MEAN] = NAN};
    if (nulls & extremes) meant[TD_MEAN] = nulls & TD_BIT(TD_MAX) ? INFINITY : -INFINITY;
    bool has_nan = (nulls & extremes) == extremes;
    for (td_statistic statistic = TD_NORM; statistic <= TD_MEAN; statistic++)
        if (nulls & TD_BIT(statistic))
            td_values_set(values, statistic, has_nan ? NAN : meant[statistic]);
}

/* An eager dump says of each of PyTorch's tensors whether it requires a gradient. */
static bool is_from_graph_mode(const td_tensor_reader *reader, const td_row *row) {
    return reader->may_be_graph_mode && row->form.requires_grad == TD_NO_INT &&
           td_text_is(row->form.type, "torch.Tensor");
}

int td_tensor_read(td_tensor_reader *reader, const td_json_value *tensor, td_row *row) {
    reader->sharding.size = reader->extra.size = 0;
    reader->not_a_number = TD_NO_TEXT;
    TD_JSON_EACH (member, tensor)
        if (member->type != TD_JSON_NULL && !read_member(reader, member, row))
            copy_member(&reader->extra, member);

    if (is_from_graph_mode(reader, row)) restore_nonfinite(tensor, &row->values);
    row->form.shape = td_buffer_text(&reader->shape);
    row->form.sharding = td_json_end_object(&reader->sharding);
    row->extra = td_json_end_object(&reader->extra);
    td_row_judge(row);
    bool failed = reader->shape.failed || reader->sharding.failed || reader->extra.failed;
    return failed ? SQLITE_NOMEM : SQLITE_OK;
}

void td_tensor_reader_free(td_tensor_reader *reader) {
    td_buffer_free(&reader->shape);
    td_buffer_free(&reader->sharding);
    td_buffer_free(&reader->extra);
}
