#include "loaders/read/tensor/tensor.h"

#include "loaders/read/tensor/npy.h"
#include "loaders/read/tensor/pt.h"

/* Strides of 0 let a small file stand for any number of elements. */
#define MOST_ELEMENTS (INT64_C(1) << 40)

static int describe(td_tensor *tensor, td_error *err) {
    char magic[6] = "";
    td_text head = {magic, sizeof magic};
    if (tensor->file.size == 0) return td_fail(err, TD_DAMAGED, "the file is empty");
    int rc = td_binary_read(&tensor->file, (td_extent){0, sizeof magic}, magic, err);
    if (rc != SQLITE_OK) return rc;
    if (td_text_is(head, "\x93NUMPY")) return td_npy_describe(tensor, err);
    if (td_text_starts_with(head, "PK")) return td_pt_describe(tensor, err);
    if (td_text_starts_with(head, "\x80\x02"))
        return td_fail(err, TD_DAMAGED, "it is a bare pickle, not a ZIP archive of torch.save");
    return td_fail(err, TD_DAMAGED, "it is neither a .npy nor a .pt file");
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
