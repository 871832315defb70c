/* The input is a table of curves, in the form that its first characters suggest. */
#include "tests/fuzz/curves.h"

void fuzz(td_text input) {
    if (td_text_starts_with(input, "{\n"))
        fuzz_curves("trainer_state.json", "trainer-state", input);
    else if (td_text_starts_with(input, "{"))
        fuzz_curves("metrics.jsonl", "curves-jsonl", input);
    else
        fuzz_curves("metrics.csv", "curves-csv", input);
}
