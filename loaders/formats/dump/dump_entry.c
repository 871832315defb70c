#include "loaders/formats/dump/dump_entry.h"

#include "loaders/base/heap.h"
#include "loaders/names/tags.h"
#include "loaders/read/json/json_write.h"

/* Each tensor and argument repeats the names of its parents, so without limits a short entry could
 * expand enormously. */
enum { LONGEST_NAME = 16 << 10, LONGEST_ARGUMENTS = 24 << 20 };

typedef struct section {
    const char *member; /* of the entry */
    td_text name;       /* the part that it adds to names */
    td_text role;
} section;

static const section sections[] = {
    {"input_args", TD_LITERAL("input"), TD_LITERAL("input")},
    {"output", TD_LITERAL("output"), TD_LITERAL("output")},
    {"input_kwargs", TD_LITERAL("input"), TD_LITERAL("input")},
    {"input", TD_LITERAL("input"), TD_LITERAL("input")},
    {"grad_input", TD_LITERAL("input"), TD_LITERAL("input")},
    {"grad_output", TD_LITERAL("output"), TD_LITERAL("output")},
};

static void extend_names(td_entry_reader *reader, td_text key, int64_t index) {
    size_t start = reader->item.size;
    td_buffer_add_char(&reader->item, '.');
    if (key.data)
        td_buffer_add(&reader->item, key);
    else
        td_buffer_add_int(&reader->item, index);
    td_buffer_add_bytes(&reader->target, reader->item.data + start, reader->item.size - start);
}

static void shorten_names(td_entry_reader *reader, size_t item_size) {
    if (reader->item.failed || reader->target.failed) return;
    reader->target.size -= reader->item.size - item_size;
    reader->item.size = item_size;
}

static bool suits_data2db(const td_form *form) {
    static const char *const types[] = {"torch.Tensor", "mindspore.Tensor", "mindtorch.Tensor",
                                        NULL};
    static const char *const dtypes[] = {
        "torch.float32", "torch.bfloat16", "torch.float16", "Float32", "BFloat16", "Float16", NULL};
    return td_text_is_among(form->type, types) && td_text_is_among(form->dtype, dtypes);
}

static int refuse(const td_entry_reader *reader, const char *excess) {
    return td_fail_at(reader->task->err, TD_DAMAGED, reader->offset,
                      "an entry is beyond a limit: %s", excess);
}

static int add_tensor(td_entry_reader *reader, const td_json_value *tensor, const char *list) {
    if (reader->item.failed || reader->target.failed) return SQLITE_NOMEM;
    td_row row = reader->shared;
    row.item.name = td_buffer_text(&reader->item);
    row.target.name = td_buffer_text(&reader->target);
    if (reader->tagged_size > 0) row.target.untagged = reader->target.size - reader->tagged_size;

    reader->shared.item.position++;

    int rc = td_tensor_read(&reader->tensor, tensor, &row);
    if (list && suits_data2db(&row.form)) row.placing.list = list;
    if (rc == SQLITE_OK && reader->tensor.not_a_number.data)
        rc = td_task_warn(reader->task, TD_WARN_NOT_A_NUMBER, reader->offset,
                          "%.*s of %.*s is not a number; it is kept in the column extra",
                          TD_QUOTE(reader->tensor.not_a_number), TD_QUOTE(row.item.name));
    return rc == SQLITE_OK ? td_task_add_row(reader->task, &row) : rc;
}

static void add_argument(td_entry_reader *reader, const td_json_value *leaf) {
    td_text name = td_buffer_text(&reader->item);
    if (reader->item.failed) return;
    name = td_text_between(name.data + reader->shared.placing.key_size, td_text_end(name));
    td_text_cut_prefix(&name, ".");
    td_json_write_key(&reader->arguments, name);
    td_json_write_value(&reader->arguments, leaf);
    reader->shared.item.position++;
}

static bool is_leaf(const td_json_value *value) {
    if (value->type != TD_JSON_OBJECT) return value->type != TD_JSON_ARRAY;
    if (!td_json_is(td_json_member(value, "type"), TD_JSON_STRING)) return false;
    for (const td_json_value *inner = value + 1; inner < value + value->span; inner++)
        if (td_is_tensor(inner)) return false;
    return true;
}

static int walk(td_entry_reader *reader, const td_json_value *value, const char *list);

/* Walks a child under the name of its key or index. */
static int walk_child(td_entry_reader *reader, const td_json_value *child, int64_t index,
                      const char *list) {
    size_t item_size = reader->item.size;
    bool is_top_level = reader->tagged_size == 0;
    extend_names(reader, child->key, index);
    if (is_top_level) reader->tagged_size = reader->target.size;
    int rc = walk(reader, child, list);
    if (is_top_level) reader->tagged_size = 0;
    shorten_names(reader, item_size);
    return rc;
}

/* `list` is passed to the elements of an array. */
static int walk_children(td_entry_reader *reader, const td_json_value *parent, const char *list) {
    /* A P2POp stands for its tensor. */
    bool is_wrapper = td_json_is(td_json_member(parent, "class_type"), TD_JSON_STRING);
    int64_t index = 0;
    TD_JSON_EACH (child, parent) {
        int rc = is_wrapper && td_text_is(child->key, "tensor")
                     ? walk(reader, child, NULL)
                     : walk_child(reader, child, index++, child->key.data ? NULL : list);
        if (rc != SQLITE_OK) return rc;
    }
    return SQLITE_OK;
}

static int walk(td_entry_reader *reader, const td_json_value *value, const char *list) {
    if (reader->item.size > LONGEST_NAME) return refuse(reader, "a name is longer than 16 KB");
    if (td_is_tensor(value)) return add_tensor(reader, value, list);
    if (!is_leaf(value)) return walk_children(reader, value, NULL);
    add_argument(reader, value);
    size_t size = reader->arguments.size;
    if (size > LONGEST_ARGUMENTS)
        return refuse(reader, "its arguments, with their names, are longer than 24 MB");
    return size > TD_HUGE_BYTES ? td_meter_await_turn(reader->task->meter, size) : SQLITE_OK;
}

/* A parameter's value may be wrapped in a list, whose first element then adds no index. */
static int walk_parameter(td_entry_reader *reader, const td_json_value *value, const char *list) {
    size_t item_size = reader->item.size;
    int rc = SQLITE_OK;
    extend_names(reader, value->key, 0);
    reader->tagged_size = reader->target.size;
    if (value->type == TD_JSON_ARRAY) {
        int64_t index = 0;
        TD_JSON_EACH (element, value) {
            if (rc != SQLITE_OK) break;
            rc =
                index == 0 ? walk(reader, element, list) : walk_child(reader, element, index, NULL);
            index++;
        }
    } else {
        rc = walk(reader, value, NULL);
    }
    reader->tagged_size = 0;
    shorten_names(reader, item_size);
    return rc;
}

static const section *find_section(td_text member) {
    for (const section *known = sections; known < sections + TD_COUNT(sections); known++)
        if (td_text_is(member, known->member)) return known;
    return NULL;
}

static int walk_member(td_entry_reader *reader, const td_json_value *member) {
    const section *known = find_section(member->key);
    bool is_parameters = member->type == TD_JSON_OBJECT && td_text_is(member->key, "parameters");
    size_t item_size = reader->item.size;
    int rc = SQLITE_OK;
    extend_names(reader, known ? known->name : member->key, 0);
    reader->shared.item.role = known ? known->role : TD_NO_TEXT;
    if (is_parameters) {
        reader->shared.item.role = td_text_of("parameter");
        TD_JSON_EACH (parameter, member)
            if (rc == SQLITE_OK) rc = walk_parameter(reader, parameter, "parameters");
    } else if (known && member->type == TD_JSON_ARRAY) {
        rc = walk_children(reader, member, known->member);
    } else {
        rc = walk(reader, member, NULL);
    }
    shorten_names(reader, item_size);
    return rc;
}

static bool is_flag(const td_json_value *member) {
    return (td_text_is(member->key, "is_recompute") || td_text_is(member->key, "is_nan")) &&
           td_json_truth(member) != TD_NO_INT;
}

static int walk_entry(td_entry_reader *reader, const td_json_value *value, td_direction direction) {
    if (direction == TD_DEBUG || value->type != TD_JSON_OBJECT) {
        if (direction == TD_DEBUG) reader->shared.item.role = td_text_of("debug");
        return walk(reader, value, NULL);
    }
    if (direction == TD_PARAMETERS_GRAD) reader->shared.item.role = td_text_of("grad");
    TD_JSON_EACH (member, value) {
        if (is_flag(member)) continue;
        int rc = direction == TD_PARAMETERS_GRAD ? walk_parameter(reader, member, "parameters_grad")
                                                 : walk_member(reader, member);
        if (rc != SQLITE_OK) return rc;
    }
    return SQLITE_OK;
}

/* A module or a debug value has its layer in its own name. An API call takes its parent's. */
static int find_layer(td_entry_reader *reader, const td_entry *entry, td_direction direction,
                      td_text renamed_key, td_text *layer) {
    td_text name = renamed_key;
    int rc = SQLITE_OK;
    if (direction == TD_DEBUG) {
        td_text_cut_suffix(&name, ".debug");
        td_cut_call_number(&name);
    } else if (!td_dump_key_is_module(entry->key)) {
        name = entry->parent;
        if (!td_dump_key_is_module(name)) return SQLITE_OK;
        rc = td_mapping_apply(&reader->task->options->mapping, &reader->parent_renamer, &name);
    }
    *layer = td_layer_of(name);
    return rc;
}

static void read_flags(const td_json_value *value, td_direction direction, td_entry *entry) {
    int64_t is_recompute = td_json_truth(td_json_member(value, "is_recompute"));
    if (is_recompute != TD_NO_INT) entry->is_recompute = is_recompute;
    entry->is_nan = td_json_truth(td_json_member(value, "is_nan"));

    /* The metric becomes "recompute" only if dump.json itself says so, not if the stack does. That
     * keeps the rows under data2db's keys. */
    bool is_marked = direction == TD_FORWARD && is_recompute == 1;
    entry->metric.name = td_text_of(is_marked ? "recompute" : td_direction_word(direction));
    entry->metric.kind = direction == TD_DEBUG ? TD_KIND_DEBUG : TD_KIND_DUMP;
}

/* The stages of a step call the same operators, and each gets series of its own. */
static void prepend_stage(td_buffer *target, td_text stage) {
    if (!stage.data || !td_buffer_reserve(target, stage.size + 1)) return;
    memmove(target->data + stage.size + 1, target->data, target->size);
    memcpy(target->data, stage.data, stage.size);
    target->data[stage.size] = '.';
    target->size += stage.size + 1;
}

int td_entry_read(td_entry_reader *reader, const td_json_value *value, td_entry *entry) {
    td_text renamed = entry->key;
    int rc = td_mapping_apply(&reader->task->options->mapping, &reader->key_renamer, &renamed);
    td_direction direction = td_dump_key_direction(renamed);
    if (rc == SQLITE_OK && direction == TD_NO_DIRECTION)
        rc = td_task_warn(reader->task, TD_WARN_UNKNOWN_KEY, reader->offset,
                          "\"%.*s\" is neither a forward, a backward nor a gradient; its tensors "
                          "are kept under the metric unknown",
                          TD_QUOTE(renamed));
    read_flags(value, direction, entry);

    td_row *shared = &reader->shared;
    *shared = td_row_make(entry->rank, entry->step, entry->metric);
    shared->seq = entry->seq;
    shared->item.position = 0;
    shared->placing.key_size = entry->key.size;
    shared->target.micro_step = td_dump_key_stem(renamed, direction, &reader->target);
    prepend_stage(&reader->target, reader->task->job->stage);
    reader->item.size = 0;
    td_buffer_add(&reader->item, entry->key);

    if (rc == SQLITE_OK) rc = find_layer(reader, entry, direction, renamed, &shared->item.layer);
    if (rc == SQLITE_OK) rc = walk_entry(reader, value, direction);
    entry->arguments = td_json_end_object(&reader->arguments);
    if (reader->item.failed || reader->arguments.failed) return SQLITE_NOMEM;
    return rc;
}

int td_entry_add(td_entry_reader *reader, const td_entry *entry) {
    int rc = td_task_add_entry(reader->task, entry);
    td_buffer_clear(&reader->arguments);
    return rc;
}

void td_entry_reader_free(td_entry_reader *reader) {
    td_buffer_free(&reader->item);
    td_buffer_free(&reader->target);
    td_buffer_free(&reader->arguments);
    td_tensor_reader_free(&reader->tensor);
    td_renamer_free(&reader->key_renamer);
    td_renamer_free(&reader->parent_renamer);
}
