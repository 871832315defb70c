#include "loaders/read/tensor/pt_tensor.h"

/* The arguments that every function in `rebuilders` begins with, and the dtype of the third. */
enum { STORAGE, OFFSET, SHAPE, STRIDE, REQUIRES_GRAD, HOOKS, DTYPE };
/* Those of _rebuild_from_type_v2, which makes a subclass or a tensor with attributes. */
enum { INNER_FUNCTION, SUBCLASS, INNER_ARGUMENTS, ATTRIBUTES, SUBCLASS_ARGUMENTS };
/* What identifies a storage. */
enum { STORAGE_WORD, STORAGE_CLASS, STORAGE_KEY, STORAGE_DEVICE, STORAGE_COUNT, STORAGE_FIELDS };

typedef struct call {
    td_text module, name;
    const td_pickled *function, *arguments;
} call;

typedef struct rebuilder {
    const char *module, *name;
    uint32_t arguments; /* a dict of metadata may follow them */
    bool has_dtype;
} rebuilder;

static const rebuilder rebuilders[] = {
    {"torch._utils", "_rebuild_tensor", STRIDE + 1, false},
    {"torch._utils", "_rebuild_tensor_v2", HOOKS + 1, false},
    {"torch._utils", "_rebuild_tensor_v3", DTYPE + 1, true},
    {"torch_npu.utils.storage", "_rebuild_npu_tensor", HOOKS + 1, false},
};

/* These take a tensor first, and keep its elements. */
static const char *const wrappers[] = {"_rebuild_parameter", "_rebuild_parameter_with_state",
                                       "_rebuild_device_tensor_from_cpu_tensor", NULL};

static int fail_no_tensor(td_error *err) {
    return td_fail(err, TD_DAMAGED, "the pickle does not describe a tensor");
}

static int fail_unknown_name(const td_pickled *global, td_error *err) {
    if (!td_pickled_is(global, TD_PICKLED_GLOBAL)) return fail_no_tensor(err);
    return td_fail(err, TD_DAMAGED,
                   "the pickle names %.*s.%.*s, which is no part of a tensor that can be read",
                   TD_QUOTE(global->items[TD_GLOBAL_MODULE]->text),
                   TD_QUOTE(global->items[TD_GLOBAL_NAME]->text));
}

static int fail_other_value(const td_pickled *value, td_error *err) {
    if (td_pickled_entries(value))
        return td_fail(err, TD_DAMAGED, "the pickle holds a dict, not one tensor");
    if (!td_pickled_is(value, TD_PICKLED_OBJECT)) return fail_no_tensor(err);
    return fail_unknown_name(value->items[TD_OBJECT_CALLABLE], err);
}

static bool is_tuple_of(const td_pickled *value, size_t count) {
    return td_pickled_is(value, TD_PICKLED_TUPLE) && value->count == count;
}

static int read_number(const td_pickled *value, int64_t *number, td_error *err) {
    if (value->kind == TD_PICKLED_BIG_INTEGER)
        return td_fail(err, TD_DAMAGED, "the pickle has a number beyond 64 bits");
    if (value->kind != TD_PICKLED_INTEGER || value->integer < 0) return fail_no_tensor(err);
    *number = value->integer;
    return SQLITE_OK;
}

static int read_layout(const td_pickled *arguments, td_tensor *tensor, td_error *err) {
    const td_pickled *shape = arguments->items[SHAPE];
    const td_pickled *stride = arguments->items[STRIDE];
    if (shape->kind != TD_PICKLED_TUPLE || shape->count > TD_MOST_AXES ||
        !is_tuple_of(stride, shape->count))
        return fail_no_tensor(err);
    tensor->axes = (int)shape->count;
    int rc = read_number(arguments->items[OFFSET], &tensor->offset, err);
    for (int axis = 0; rc == SQLITE_OK && axis < tensor->axes; axis++) {
        rc = read_number(shape->items[axis], &tensor->shape[axis], err);
        if (rc == SQLITE_OK) rc = read_number(stride->items[axis], &tensor->stride[axis], err);
    }
    return rc;
}

/* It has no module unless it calls a global. */
static call call_with(const td_pickled *function, const td_pickled *arguments) {
    if (!td_pickled_is(function, TD_PICKLED_GLOBAL) || arguments->kind != TD_PICKLED_TUPLE)
        return (call){0};
    return (call){function->items[TD_GLOBAL_MODULE]->text, function->items[TD_GLOBAL_NAME]->text,
                  function, arguments};
}

static call call_of(const td_pickled *value) {
    if (!td_pickled_is(value, TD_PICKLED_OBJECT)) return (call){0};
    return call_with(value->items[TD_OBJECT_CALLABLE], value->items[TD_OBJECT_ARGUMENTS]);
}

bool td_pt_is_tensor(const td_pickled *value) {
    call outer = call_of(value);
    return td_text_starts_with(outer.module, "torch") &&
           td_text_starts_with(outer.name, "_rebuild");
}

/* A DTensor has no storage of its own. Its attributes are a dict, or that and a dict of slots. */
static const td_pickled *local_shard(const td_pickled *attributes) {
    if (is_tuple_of(attributes, 2)) attributes = attributes->items[1];
    return td_pickled_member(attributes, "_local_tensor");
}

/* The innermost call: the one that makes the elements. */
static call unwrap(call outer) {
    while (outer.arguments && outer.arguments->count > 0) {
        td_pickled *const *items = outer.arguments->items;
        if (td_text_is(outer.module, "torch._utils") && td_text_is_among(outer.name, wrappers)) {
            outer = call_of(items[0]);
        } else if (td_text_is(outer.module, "torch._tensor") &&
                   td_text_starts_with(outer.name, "_rebuild_from_type") &&
                   outer.arguments->count == SUBCLASS_ARGUMENTS) {
            outer = call_with(items[INNER_FUNCTION], items[INNER_ARGUMENTS]);
            const td_pickled *shard = local_shard(items[ATTRIBUTES]);
            if (shard && td_text_is(outer.name, "_rebuild_wrapper_subclass"))
                outer = call_of(shard);
        } else {
            break;
        }
    }
    return outer;
}

static const rebuilder *find_rebuilder(call inner) {
    for (const rebuilder *each = rebuilders; each < rebuilders + TD_COUNT(rebuilders); each++)
        if (td_text_is(inner.module, each->module) && td_text_is(inner.name, each->name))
            return each;
    return NULL;
}

static bool is_set(const td_pickled *metadata, const char *flag) {
    const td_pickled *value = td_pickled_member(metadata, flag);
    return td_pickled_is(value, TD_PICKLED_BOOL) && value->integer;
}

/* The other keys are a back end's. torch_npu's tell the layout to restore on the device. */
static int read_metadata(const td_pickled *metadata, td_tensor *tensor, td_error *err) {
    tensor->is_conjugate = is_set(metadata, "conj");
    tensor->is_negative = is_set(metadata, "neg");
    const td_element *element = tensor->element;
    bool has_sign = element->part_size > 1 || td_text_ends_with(td_text_of(element->name), "int8");
    if (!tensor->is_negative || has_sign) return SQLITE_OK;
    return td_fail(err, TD_DAMAGED, "a negative view of %s cannot be read", element->name);
}

int td_pt_read_tensor(const td_pickled *value, td_tensor *tensor, td_text *key, td_error *err) {
    if (!td_pt_is_tensor(value)) return fail_other_value(value, err);
    call inner = unwrap(call_of(value));
    const rebuilder *form = find_rebuilder(inner);
    const td_pickled *arguments = inner.arguments;
    if (!form || !arguments) return fail_unknown_name(inner.function, err);
    bool has_metadata = arguments->count == form->arguments + 1;
    if (!has_metadata && arguments->count != form->arguments) return fail_no_tensor(err);

    const td_pickled *storage = arguments->items[STORAGE];
    if (storage->kind != TD_PICKLED_PERSISTENT || !is_tuple_of(storage->items[0], STORAGE_FIELDS))
        return fail_no_tensor(err);
    const td_pickled *id = storage->items[0];
    *key = td_pickled_string(id->items[STORAGE_KEY]);
    if (!key->data) return fail_no_tensor(err);

    const td_pickled *type = form->has_dtype ? arguments->items[DTYPE] : id->items[STORAGE_CLASS];
    td_text name = td_pickled_name_in(type, "torch");
    tensor->element = form->has_dtype ? td_element_named(name) : td_element_of_storage(name);
    if (!tensor->element) return fail_unknown_name(type, err);
    int rc = read_layout(arguments, tensor, err);
    if (rc != SQLITE_OK || !has_metadata) return rc;
    return read_metadata(arguments->items[form->arguments], tensor, err);
}
