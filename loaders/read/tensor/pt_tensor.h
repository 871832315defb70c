/* The calls with which a pickle of torch.save would rebuild a tensor. */
#ifndef TD_PT_TENSOR_H
#define TD_PT_TENSOR_H
#include "loaders/read/pickle/value.h"
#include "loaders/read/tensor/layout.h"

/* Whether `value` stands for a tensor of any kind, even one that cannot be read. */
bool td_pt_is_tensor(const td_pickled *value);
/* Fills in the type and layout, and gives the key of the storage. TD_DAMAGED if it cannot. */
int td_pt_read_tensor(const td_pickled *value, td_tensor *tensor, td_text *key, td_error *err);

#endif
