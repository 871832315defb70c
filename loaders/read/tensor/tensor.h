/* Opens a tensor in a .npy, .pt or safetensors file. Nothing in the file is executed, and once it
 * is open every element is known to be inside it. tiles.h reads the elements. */
#ifndef TD_TENSOR_H
#define TD_TENSOR_H
#include "loaders/base/buffer.h"
#include "loaders/read/tensor/layout.h"

/* Tells the format by the file's first bytes. A message names the file, and `path` must outlive the
 * tensor. Call td_tensor_close whatever the result. */
int td_tensor_open(td_tensor *tensor, const char *path, td_error *err);
void td_tensor_close(td_tensor *tensor);

/* Whether the file begins as one of these formats does. */
bool td_is_tensor_file(const char *path);
/* Gives `visit` each tensor of an open file that may hold many, checked likewise. They have no
 * `path`, and are not to be closed. */
int td_tensors_list(const td_binary *file, td_tensor_visitor *visit, void *context, td_error *err);

/* Appends a number for each axis, such as the shape, as a JSON array. */
void td_tensor_write_axes(const td_tensor *tensor, const int64_t *numbers, td_buffer *json);

#endif
