/* What torch.save makes: a ZIP archive with a pickle and the storages that it names. */
#ifndef TD_PT_H
#define TD_PT_H
#include "loaders/read/tensor/layout.h"

/* Fills in what the tensor's open file tells of it, with no negative number. */
int td_pt_describe(td_tensor *tensor, td_error *err);
/* Gives `visit` each tensor that the open file holds, however deep, under a dotted name. */
int td_pt_list(const td_binary *file, td_tensor_visitor *visit, void *context, td_error *err);

#endif
