/* The input is a .npy file. */
#include "tests/fuzz/tensor.h"

void fuzz(td_text input) {
    fuzz_tensor(input);
}
