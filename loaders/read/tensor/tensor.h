/* Opens a tensor in a .npy or .pt file. Nothing in the file is executed, and once it is open every
 * element is known to be inside it. tiles.h reads the elements. */
#ifndef TD_TENSOR_H
#define TD_TENSOR_H
#include "loaders/base/buffer.h"
#include "loaders/read/tensor/layout.h"

/* Tells the format by the file's first bytes. A message names the file, and `path` must outlive the
 * tensor. Call td_tensor_close whatever the result. */
int td_tensor_open(td_tensor *tensor, const char *path, td_error *err);
void td_tensor_close(td_tensor *tensor);

/* Appends a number for each axis, such as the shape, as a JSON array. */
void td_tensor_write_axes(const td_tensor *tensor, const int64_t *numbers, td_buffer *json);

#endif
