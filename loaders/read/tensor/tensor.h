/* A tensor in a .npy or .pt file: its type, and where each element lies. Nothing in the file is
 * executed, and once it is open every element is known to be inside it. */
#ifndef TD_TENSOR_H
#define TD_TENSOR_H
#include "loaders/base/buffer.h"
#include "loaders/read/binary.h"
#include "loaders/read/tensor/element.h"

enum { TD_MOST_AXES = 64 }; /* as in NumPy */

typedef struct td_tensor {
    const char *path;
    td_binary file;
    td_extent storage;
    const td_element *element;
    bool is_big_endian;
    /* Element (i, j, ...) is number offset + i * stride[0] + j * stride[1] + ... of the storage. */
    int axes;
    int64_t shape[TD_MOST_AXES], stride[TD_MOST_AXES], offset;
    int64_t count;
} td_tensor;

/* Tells the format by the file's first bytes. A message names the file, and `path` must outlive the
 * tensor. Call td_tensor_close whatever the result. */
int td_tensor_open(td_tensor *tensor, const char *path, td_error *err);
void td_tensor_close(td_tensor *tensor);

/* Appends a number for each axis, such as the shape, as a JSON array. */
void td_tensor_write_axes(const td_tensor *tensor, const int64_t *numbers, td_buffer *json);

/* For td_tensor_open: each fills in what its format tells, with no negative number. */
int td_npy_describe(td_tensor *tensor, td_error *err);
int td_pt_describe(td_tensor *tensor, td_error *err);

/* Of numbers that are not negative. A product too large for any file is INT64_MAX. */
static inline int64_t td_capped_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

#endif
