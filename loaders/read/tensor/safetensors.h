/* A safetensors file: the length of a JSON header, the header, and the elements in row-major order.
 */
#ifndef TD_SAFETENSORS_H
#define TD_SAFETENSORS_H
#include "loaders/read/tensor/layout.h"

/* Gives `visit` each tensor of the open file, with no negative number. */
int td_safetensors_list(const td_binary *file, td_tensor_visitor *visit, void *context,
                        td_error *err);

#endif
