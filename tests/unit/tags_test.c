/* The three tag rules are tested through parse_full_key, in tests/golden. */
#include "loaders/names/tags.h"
#include "tests/unit/support.h"

TEST(layer_is_the_outermost_numbered_block) {
    static const char *const cases[][2] = {
        {"Module.layers.3.mlp.fc1.Linear.forward.0", "layers.3"},
        {"Module.1.module.layers.12.MLP.backward.0", "layers.12"},
        {"Cell.blocks.2.experts.7.Dense.forward.0", "blocks.2"},
        {"layers.0.mlp.weight", "layers.0"},
        {"stages.1.0.weight", "stages.1"},
        {"layers.0.ln.input.0", "layers.0"},
        {"layers.5", "layers.5"},
        {"output.2.weight", "output.2"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++)
        CHECK_TEXT(cases[i][0], td_layer_of(td_text_of(cases[i][0])), cases[i][1]);
}

TEST(numbers_of_calls_tensors_and_chunks_make_no_layer) {
    static const char *const names[] = {"Module.head.Linear.forward.1",
                                        "Module.head.Linear.parameters_grad.2",
                                        "Module.1.head.Linear.backward.0",
                                        "head.grad_output.0",
                                        "fc1.input_0",
                                        "0.weight",
                                        ".0",
                                        ""};
    for (size_t i = 0; i < TD_COUNT(names); i++)
        CHECK_TEXT(names[i], td_layer_of(td_text_of(names[i])), NULL);
}
