/* The input is a trainer's log. */
#include "tests/fuzz/curves.h"

void fuzz(td_text input) {
    fuzz_curves("train.log", "log", input);
}
