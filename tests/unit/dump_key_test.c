#include "loaders/names/dump_key.h"
#include "tests/unit/support.h"

typedef struct key_case {
    const char *key;
    td_direction direction;
    const char *stem;
    int64_t call;
} key_case;

static void check_keys(const key_case *cases, size_t count) {
    td_buffer stem = {0};
    for (const key_case *expected = cases; expected < cases + count; expected++) {
        td_text key = td_text_of(expected->key);
        CHECK_INT(key.data, td_dump_key_direction(key), expected->direction);
        CHECK_INT(key.data, td_dump_key_stem(key, expected->direction, &stem), expected->call);
        CHECK_TEXT(key.data, td_buffer_text(&stem), expected->stem);
    }
    td_buffer_free(&stem);
}

TEST(each_form_of_key_gives_its_direction_stem_and_call) {
    static const key_case cases[] = {
        {"Tensor.__add__.3.forward", TD_FORWARD, "Tensor.__add__", 3},
        {"Primitive.norm.RmsNorm.12.backward", TD_BACKWARD, "Primitive.norm.RmsNorm", 12},
        {"Module.head.Linear.forward.1", TD_FORWARD, "Module.head.Linear", 1},
        {"Cell.layers.0.Dense.backward.2", TD_BACKWARD, "Cell.layers.0.Dense", 2},
        {"Module.1.module.layers.0.MLP.forward.0", TD_FORWARD, "Module.1.module.layers.0.MLP", 0},
        {"Module.head.Linear.forward", TD_FORWARD, "Module.head.Linear", 0},
        {"Module.head.Linear.parameters_grad", TD_PARAMETERS_GRAD, "Module.head.Linear", 0},
        {"Module.head.Linear.parameters_grad.3", TD_PARAMETERS_GRAD, "Module.head.Linear", 0},
        {"loss.2.debug", TD_DEBUG, "loss", 2},
    };
    check_keys(cases, TD_COUNT(cases));
}

TEST(names_that_resemble_a_direction_survive) {
    static const key_case cases[] = {
        {"Module.forward_proj.Linear.forward.0", TD_FORWARD, "Module.forward_proj.Linear", 0},
        {"Module.feed_forward.MLP.backward.1", TD_BACKWARD, "Module.feed_forward.MLP", 1},
        {"Tensor.backward.0.forward", TD_FORWARD, "Tensor.backward", 0},
        {"Module.debug.Linear.forward.0", TD_FORWARD, "Module.debug.Linear", 0},
        {"my.debug.value.1.debug", TD_DEBUG, "my.debug.value", 1},
    };
    check_keys(cases, TD_COUNT(cases));
}

TEST(other_keys_have_no_direction) {
    static const char *const keys[] = {"",
                                       ".",
                                       "forward",
                                       "forward.0",
                                       "Torch.add.0",
                                       "Torch.add.0.Forward",
                                       "Module.forward_proj.0"};
    for (size_t i = 0; i < TD_COUNT(keys); i++)
        CHECK_INT(keys[i], td_dump_key_direction(td_text_of(keys[i])), TD_NO_DIRECTION);
}

TEST(only_the_whole_first_part_makes_a_module) {
    CU_ASSERT(td_dump_key_is_module(td_text_of("Module.head.Linear.forward.0")));
    CU_ASSERT(td_dump_key_is_module(td_text_of("Cell.head.Dense.forward.0")));
    CU_ASSERT_FALSE(td_dump_key_is_module(td_text_of("ModuleList.0.forward")));
    CU_ASSERT_FALSE(td_dump_key_is_module(td_text_of("Jit.Module.0.forward")));
}

TEST(name_without_a_call_number_stays_whole) {
    static const char *const names[] = {"", "7", "fc1", "a.", "a.-1", "a.99999999999999999999"};
    for (size_t i = 0; i < TD_COUNT(names); i++) {
        td_text name = td_text_of(names[i]);
        CHECK_INT(names[i], td_cut_call_number(&name), 0);
        CHECK_TEXT("name", name, names[i]);
    }
}
