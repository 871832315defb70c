/* The type of a tensor in a file, and where each of its elements lies. The reader of each format
 * fills this in, and tensor.h checks it. */
#ifndef TD_TENSOR_LAYOUT_H
#define TD_TENSOR_LAYOUT_H
#include "loaders/read/binary.h"
#include "loaders/read/tensor/element.h"

enum { TD_MOST_AXES = 64 }; /* as in NumPy */

typedef struct td_tensor {
    const char *path;
    td_binary file;
    td_extent storage;
    uint32_t storage_crc; /* as in td_zip_member; 0 if the file has none */
    const td_element *element;
    bool is_big_endian;
    bool is_conjugate, is_negative; /* a view whose signs differ from those that are stored */
    /* Element (i, j, ...) is number offset + i * stride[0] + j * stride[1] + ... of the storage. */
    int axes;
    int64_t shape[TD_MOST_AXES], stride[TD_MOST_AXES], offset;
    int64_t count;
} td_tensor;

/* Takes one of a file's tensors. That is NULL if it is of a kind that cannot be read, and `err`
 * then says why. */
typedef int td_tensor_visitor(void *context, td_text name, td_tensor *tensor, td_error *err);

/* Of numbers that are not negative. A product too large for any file is INT64_MAX. */
static inline int64_t td_capped_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* Lays the elements out without gaps, and returns their number. */
static inline int64_t td_tensor_set_strides(td_tensor *tensor, bool is_fortran) {
    int64_t stride = 1;
    for (int i = 0; i < tensor->axes; i++) {
        int axis = is_fortran ? i : tensor->axes - 1 - i;
        tensor->stride[axis] = stride;
        stride = td_capped_product(stride, tensor->shape[axis]);
    }
    return stride;
}

#endif
