#include "loaders/read/tensor/pt.h"

#include "loaders/read/pickle/pickle.h"
#include "loaders/read/zip.h"

#include <stdlib.h>

/* Many files are open at once, so a pickle that cannot be a single tensor's is not read. */
enum { LARGEST_PICKLE = 16 << 10 };

/* The arguments of _rebuild_tensor_v2, and the one that _rebuild_tensor_v3 adds. */
enum { STORAGE, OFFSET, SHAPE, STRIDE, REQUIRES_GRAD, HOOKS, DTYPE, V2_ARGUMENTS = DTYPE };
/* Those of _rebuild_parameter. */
enum { PARAMETER_TENSOR, PARAMETER_REQUIRES_GRAD, PARAMETER_HOOKS, PARAMETER_ARGUMENTS };
/* What identifies a storage. */
enum { STORAGE_WORD, STORAGE_CLASS, STORAGE_KEY, STORAGE_DEVICE, STORAGE_COUNT, STORAGE_FIELDS };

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

static const td_pickled *arguments_of(const td_pickled *value, const char *function) {
    return td_pickled_call_of(value, "torch._utils", function);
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

/* Also gives the key of the tensor's storage. */
static int read_tensor(const td_pickled *value, td_tensor *tensor, td_text *key, td_error *err) {
    const td_pickled *parameter = arguments_of(value, "_rebuild_parameter");
    if (is_tuple_of(parameter, PARAMETER_ARGUMENTS)) value = parameter->items[PARAMETER_TENSOR];
    const td_pickled *with_dtype = arguments_of(value, "_rebuild_tensor_v3");
    const td_pickled *arguments =
        with_dtype ? with_dtype : arguments_of(value, "_rebuild_tensor_v2");
    if (!arguments) return fail_other_value(value, err);
    size_t expected = with_dtype ? DTYPE + 1 : V2_ARGUMENTS;
    if (is_tuple_of(arguments, expected + 1))
        return td_fail(err, TD_DAMAGED, "its tensor has metadata, which cannot be read");
    if (!is_tuple_of(arguments, expected)) return fail_no_tensor(err);

    const td_pickled *storage = arguments->items[STORAGE];
    if (storage->kind != TD_PICKLED_PERSISTENT || !is_tuple_of(storage->items[0], STORAGE_FIELDS))
        return fail_no_tensor(err);
    const td_pickled *id = storage->items[0];
    *key = td_pickled_string(id->items[STORAGE_KEY]);
    if (!key->data) return fail_no_tensor(err);

    const td_pickled *type = with_dtype ? arguments->items[DTYPE] : id->items[STORAGE_CLASS];
    td_text name = td_pickled_name_in(type, "torch");
    tensor->element = with_dtype ? td_element_named(name) : td_element_of_storage(name);
    return tensor->element ? read_layout(arguments, tensor, err) : fail_unknown_name(type, err);
}

static int find_storage(td_zip *zip, td_text key, td_tensor *tensor, td_error *err) {
    td_zip_member member;
    int rc = td_zip_find(zip, "data/", key, &member, err);
    if (rc != SQLITE_OK) return rc;
    tensor->storage = member.extent;
    tensor->storage_crc = member.crc;
    return SQLITE_OK;
}

static int decode(td_zip *zip, td_text bytes, int64_t offset, td_tensor *tensor, td_error *err) {
    td_pickle pickle;
    td_text key = TD_NO_TEXT;
    int rc = td_pickle_decode(&pickle, bytes, offset, err);
    if (rc == SQLITE_OK) {
        rc = read_tensor(pickle.root, tensor, &key, err);
        if (rc != SQLITE_OK) err->offset = offset;
    }
    td_pickle_free(&pickle);
    return rc == SQLITE_OK ? find_storage(zip, key, tensor, err) : rc;
}

static int read_pickle(td_zip *zip, td_tensor *tensor, td_error *err) {
    td_zip_member member;
    int rc = td_zip_find(zip, "", td_text_of("data.pkl"), &member, err);
    if (rc != SQLITE_OK) return rc;
    td_extent extent = member.extent;
    if (extent.size > LARGEST_PICKLE)
        return td_fail_at(err, TD_DAMAGED, extent.start, "the pickle holds more than one tensor");
    char *bytes = NULL;
    rc = td_zip_fetch(&tensor->file, member, &bytes, err);
    if (rc == SQLITE_OK)
        rc = decode(zip, (td_text){bytes, (size_t)extent.size}, extent.start, tensor, err);
    free(bytes);
    return rc;
}

/* An archive that does not give its byte order is little-endian. */
static int read_byte_order(td_zip *zip, td_tensor *tensor, td_error *err) {
    char word[sizeof "little"] = "";
    td_zip_member member;
    int rc = td_zip_find(zip, "", td_text_of("byteorder"), &member, err);
    if (rc == SQLITE_NOTFOUND) return SQLITE_OK;
    if (rc == SQLITE_OK && member.extent.size < (int64_t)sizeof word)
        rc = td_binary_read(&tensor->file, member.extent, word, err);
    if (rc != SQLITE_OK) return rc;
    tensor->is_big_endian = strcmp(word, "big") == 0;
    if (tensor->is_big_endian || strcmp(word, "little") == 0) return SQLITE_OK;
    return td_fail_at(err, TD_DAMAGED, member.extent.start,
                      "the byte order is neither little nor big");
}

int td_pt_describe(td_tensor *tensor, td_error *err) {
    td_zip *zip;
    int rc = td_zip_open(&zip, &tensor->file, err);
    if (rc == SQLITE_OK) rc = read_pickle(zip, tensor, err);
    if (rc == SQLITE_OK) rc = read_byte_order(zip, tensor, err);
    td_zip_close(zip);
    return rc == SQLITE_NOTFOUND ? TD_DAMAGED : rc;
}
