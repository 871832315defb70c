/* What torch.save makes of one tensor: a ZIP archive with a pickle and the storage it names. */
#ifndef TD_PT_H
#define TD_PT_H
#include "loaders/read/tensor/layout.h"

/* Fills in what the tensor's open file tells of it, with no negative number. */
int td_pt_describe(td_tensor *tensor, td_error *err);

#endif
