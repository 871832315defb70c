/* The properties of a tensor file of either format. */
#ifndef TD_FUZZ_TENSOR_H
#define TD_FUZZ_TENSOR_H
#include "tests/fuzz/fuzz.h"

/* The file is refused, or its tiles hold the very bytes that its strides point at. */
void fuzz_tensor(td_text contents);

#endif
