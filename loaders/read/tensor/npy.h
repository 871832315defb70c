/* NumPy's .npy: a prefix, a header in Python's syntax, and then the elements without gaps. */
#ifndef TD_NPY_H
#define TD_NPY_H
#include "loaders/read/tensor/layout.h"

/* Fills in what the tensor's open file tells of it, with no negative number. */
int td_npy_describe(td_tensor *tensor, td_error *err);

#endif
