#include "loaders/read/tensor/tensor.h"

#include "loaders/read/tensor/npy.h"
#include "loaders/read/tensor/pt.h"
#include "loaders/read/tensor/safetensors.h"

/* Strides of 0 let a small file stand for any number of elements. */
#define MOST_ELEMENTS (INT64_C(1) << 40)

typedef enum file_format { NPY, PT, SAFETENSORS } file_format;

/* A safetensors file begins with any small number in eight bytes, so it is looked for first. */
static int detect(const td_binary *file, file_format *format, td_error *err) {
    enum { NPY_MAGIC = 6, HIGH_HALF = 4 };
    static const char after_length[] = {0, 0, 0, 0, '{'};
    char magic[HIGH_HALF + sizeof after_length] = "";
    td_text head = {magic, NPY_MAGIC};
    if (file->size == 0) return td_fail(err, TD_DAMAGED, "the file is empty");
    int64_t size = file->size < (int64_t)sizeof magic ? NPY_MAGIC : (int64_t)sizeof magic;
    int rc = td_binary_read(file, (td_extent){0, size}, magic, err);
    if (rc != SQLITE_OK) return rc;
    if (memcmp(magic + HIGH_HALF, after_length, sizeof after_length) == 0)
        *format = SAFETENSORS;
    else if (td_text_is(head, "\x93NUMPY"))
        *format = NPY;
    else if (td_text_starts_with(head, "PK"))
        *format = PT;
    else if (td_text_starts_with(head, "\x80\x02"))
        return td_fail(err, TD_DAMAGED, "it is a bare pickle, not a ZIP archive of torch.save");
    else
        return td_fail(err, TD_DAMAGED, "it is neither a .npy nor a .pt nor a safetensors file");
    return SQLITE_OK;
}

static int take_only_tensor(void *context, td_text name, td_tensor *found, td_error *err) {
    (void)name;
    td_tensor *tensor = context;
    if (tensor->element) return td_fail(err, TD_DAMAGED, "it holds more than one tensor");
    if (!found) return TD_DAMAGED;
    found->path = tensor->path;
    *tensor = *found;
    return SQLITE_OK;
}

static int describe(td_tensor *tensor, td_error *err) {
    file_format format;
    int rc = detect(&tensor->file, &format, err);
    if (rc != SQLITE_OK) return rc;
    if (format == NPY) return td_npy_describe(tensor, err);
    if (format == PT) return td_pt_describe(tensor, err);
    rc = td_safetensors_list(&tensor->file, take_only_tensor, tensor, err);
    return rc != SQLITE_OK || tensor->element ? rc : td_fail(err, TD_DAMAGED, "it holds no tensor");
}

static bool fits_storage(const td_tensor *tensor) {
    int64_t spare = tensor->storage.size / td_element_size(tensor->element) - 1 - tensor->offset;
    for (int axis = 0; spare >= 0 && axis < tensor->axes; axis++)
        spare -= td_capped_product(tensor->shape[axis] - 1, tensor->stride[axis]);
    return spare >= 0;
}

static int check_layout(td_tensor *tensor, td_error *err) {
    tensor->count = 1;
    for (int axis = 0; axis < tensor->axes; axis++)
        tensor->count = td_capped_product(tensor->count, tensor->shape[axis]);
    if (tensor->count > MOST_ELEMENTS)
        return td_fail(err, TD_DAMAGED, "its shape has more than 2^40 elements");
    if (tensor->count == 0 || fits_storage(tensor)) return SQLITE_OK;
    return td_fail_at(err, TD_DAMAGED, tensor->storage.start + tensor->storage.size,
                      "the data ends early: its %lld bytes do not hold all %lld %s elements",
                      (long long)tensor->storage.size, (long long)tensor->count,
                      tensor->element->name);
}

int td_tensor_open(td_tensor *tensor, const char *path, td_error *err) {
    *tensor = (td_tensor){.path = path};
    int rc = td_binary_open(&tensor->file, path, err);
    if (rc == SQLITE_OK) rc = describe(tensor, err);
    if (rc == SQLITE_OK) rc = check_layout(tensor, err);
    if (rc != SQLITE_OK && rc != SQLITE_NOMEM) td_error_name_file(err, path);
    return rc;
}

bool td_is_tensor_file(const char *path) {
    td_binary file;
    td_error err;
    file_format format;
    int rc = td_binary_open(&file, path, &err);
    if (rc == SQLITE_OK) rc = detect(&file, &format, &err);
    td_binary_close(&file);
    return rc == SQLITE_OK && !td_text_ends_with(td_text_of(path), ".zip");
}

typedef struct checked_visitor {
    td_tensor_visitor *visit;
    void *context;
} checked_visitor;

static int visit_checked(void *context, td_text name, td_tensor *tensor, td_error *err) {
    const checked_visitor *inner = context;
    int rc = tensor ? check_layout(tensor, err) : SQLITE_OK;
    return rc == SQLITE_OK ? inner->visit(inner->context, name, tensor, err) : rc;
}

int td_tensors_list(const td_binary *file, td_tensor_visitor *visit, void *context, td_error *err) {
    checked_visitor inner = {visit, context};
    file_format format;
    int rc = detect(file, &format, err);
    if (rc != SQLITE_OK) return rc;
    if (format == PT) return td_pt_list(file, visit_checked, &inner, err);
    if (format == SAFETENSORS) return td_safetensors_list(file, visit_checked, &inner, err);
    td_tensor tensor = {.file = *file};
    rc = td_npy_describe(&tensor, err);
    return rc == SQLITE_OK ? visit_checked(&inner, td_text_of(""), &tensor, err) : rc;
}

void td_tensor_close(td_tensor *tensor) {
    td_binary_close(&tensor->file);
}

void td_tensor_write_axes(const td_tensor *tensor, const int64_t *numbers, td_buffer *json) {
    td_buffer_add_char(json, '[');
    for (int axis = 0; axis < tensor->axes; axis++) {
        if (axis > 0) td_buffer_add_char(json, ',');
        td_buffer_add_int(json, numbers[axis]);
    }
    td_buffer_add_char(json, ']');
}
