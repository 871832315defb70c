/* What torch.save makes of one tensor: a ZIP archive with a pickle and the storage that it names.
 */
#include "loaders/read/pickle/pickle.h"
#include "loaders/read/tensor/tensor.h"
#include "loaders/read/zip.h"

#include <stdlib.h>

enum { LARGEST_PICKLE = 16 << 10 };

/* The arguments of _rebuild_tensor_v2, and the one that _rebuild_tensor_v3 adds. */
enum { STORAGE, OFFSET, SHAPE, STRIDE, REQUIRES_GRAD, HOOKS, DTYPE, V2_ARGUMENTS = DTYPE };
/* What identifies a storage. */
enum { STORAGE_WORD, STORAGE_CLASS, STORAGE_KEY, STORAGE_DEVICE, STORAGE_COUNT, STORAGE_FIELDS };

static bool is_named(const td_pickled *global, const char *module, const char *name) {
    return td_text_is(global->module, module) && td_text_is(global->text, name);
}

static bool is_allowed(const td_pickled *global) {
    if (td_text_is(global->module, "torch"))
        return td_element_of_storage(global->text) || td_element_named(global->text);
    return is_named(global, "torch._utils", "_rebuild_tensor_v2") ||
           is_named(global, "torch._utils", "_rebuild_tensor_v3") ||
           is_named(global, "torch._utils", "_rebuild_parameter") ||
           is_named(global, "torch.storage", "UntypedStorage") ||
           is_named(global, "collections", "OrderedDict");
}

static bool is_call(const td_pickled *value, const char *name, size_t arguments) {
    return value->kind == TD_PICKLED_CALL && is_named(value, "torch._utils", name) &&
           value->count == arguments;
}

static bool read_number(const td_pickled *value, int64_t *number) {
    *number = value->integer;
    return value->kind == TD_PICKLED_INTEGER && *number >= 0;
}

static bool read_axes(const td_pickled *shape, const td_pickled *stride, td_tensor *tensor) {
    if (shape->kind != TD_PICKLED_TUPLE || stride->kind != TD_PICKLED_TUPLE) return false;
    if (shape->count != stride->count || shape->count > TD_MOST_AXES) return false;
    tensor->axes = (int)shape->count;
    for (int axis = 0; axis < tensor->axes; axis++)
        if (!read_number(&shape->items[axis], &tensor->shape[axis]) ||
            !read_number(&stride->items[axis], &tensor->stride[axis]))
            return false;
    return true;
}

/* Gives the key of the tensor's storage, or TD_NO_TEXT if `value` is no tensor. */
static td_text read_tensor(const td_pickled *value, td_tensor *tensor) {
    if (is_call(value, "_rebuild_parameter", 3)) value = &value->items[0];
    bool has_dtype = is_call(value, "_rebuild_tensor_v3", DTYPE + 1);
    if (!has_dtype && !is_call(value, "_rebuild_tensor_v2", V2_ARGUMENTS)) return TD_NO_TEXT;

    const td_pickled *arguments = value->items;
    const td_pickled *storage = &arguments[STORAGE];
    if (storage->kind != TD_PICKLED_PERSISTENT || storage->count != STORAGE_FIELDS)
        return TD_NO_TEXT;
    const td_pickled *type = has_dtype ? &arguments[DTYPE] : &storage->items[STORAGE_CLASS];
    const td_pickled *key = &storage->items[STORAGE_KEY];
    if (type->kind != TD_PICKLED_GLOBAL || key->kind != TD_PICKLED_STRING) return TD_NO_TEXT;

    tensor->element = has_dtype ? td_element_named(type->text) : td_element_of_storage(type->text);
    bool is_sound = tensor->element && read_number(&arguments[OFFSET], &tensor->offset) &&
                    read_axes(&arguments[SHAPE], &arguments[STRIDE], tensor);
    return is_sound ? key->text : TD_NO_TEXT;
}

static int decode(const td_zip *zip, td_pickle *pickle, td_tensor *tensor, td_error *err) {
    td_pickled value;
    int rc = td_pickle_decode(pickle, &value, err);
    if (rc != SQLITE_OK) return rc;
    td_text key = read_tensor(&value, tensor);
    if (key.data) return td_zip_find(zip, "data/", key, &tensor->storage, err);
    return td_fail_at(err, TD_DAMAGED, pickle->start, "the pickle does not describe a tensor");
}

static int read_pickle(const td_zip *zip, td_tensor *tensor, td_error *err) {
    td_extent member;
    int rc = td_zip_find(zip, "", td_text_of("data.pkl"), &member, err);
    if (rc != SQLITE_OK) return rc;
    if (member.size > LARGEST_PICKLE)
        return td_fail_at(err, TD_DAMAGED, member.start, "the pickle holds more than one tensor");
    char *bytes = NULL;
    rc = td_binary_fetch(zip->file, member, &bytes, err);
    td_pickle pickle = {{bytes, (size_t)member.size}, member.start, .allows = is_allowed};
    if (rc == SQLITE_OK) rc = decode(zip, &pickle, tensor, err);
    td_arena_free(&pickle.arena);
    free(bytes);
    return rc;
}

static int read_byte_order(const td_zip *zip, td_tensor *tensor, td_error *err) {
    char word[sizeof "little"] = "";
    td_extent member;
    int rc = td_zip_find(zip, "", td_text_of("byteorder"), &member, err);
    if (rc == SQLITE_NOTFOUND) return SQLITE_OK;
    if (rc == SQLITE_OK && member.size < (int64_t)sizeof word)
        rc = td_binary_read(zip->file, member, word, err);
    if (rc != SQLITE_OK) return rc;
    tensor->is_big_endian = strcmp(word, "big") == 0;
    if (tensor->is_big_endian || strcmp(word, "little") == 0) return SQLITE_OK;
    return td_fail_at(err, TD_DAMAGED, member.start, "the byte order is neither little nor big");
}

int td_pt_describe(td_tensor *tensor, td_error *err) {
    td_zip zip;
    int rc = td_zip_open(&zip, &tensor->file, err);
    if (rc == SQLITE_OK) rc = read_pickle(&zip, tensor, err);
    if (rc == SQLITE_OK) rc = read_byte_order(&zip, tensor, err);
    td_zip_close(&zip);
    return rc == SQLITE_NOTFOUND ? TD_DAMAGED : rc;
}
