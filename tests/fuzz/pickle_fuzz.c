/* The input is a pickle. Its values must have the shapes that value.h promises. */
#include "loaders/read/pickle/pickle.h"
#include "tests/fuzz/fuzz.h"

/* Shared values let a short pickle stand for more than there is time to visit. */
enum { VALUES_TO_CHECK = 100000 };

static void check_shape(const td_pickled *value, td_text input) {
    switch (value->kind) {
    case TD_PICKLED_STRING:
    case TD_PICKLED_BYTES:
    case TD_PICKLED_BIG_INTEGER:
        REQUIRE(value->text.data >= input.data && td_text_end(value->text) <= td_text_end(input));
        REQUIRE(value->kind != TD_PICKLED_STRING || fuzz_is_utf8(value->text));
        break;
    case TD_PICKLED_DICT:
        REQUIRE(value->count % 2 == 0);
        break;
    case TD_PICKLED_GLOBAL:
        REQUIRE(value->count == TD_GLOBAL_ITEMS);
        REQUIRE(td_pickled_string(value->items[TD_GLOBAL_MODULE]).data);
        REQUIRE(td_pickled_string(value->items[TD_GLOBAL_NAME]).data);
        break;
    case TD_PICKLED_PERSISTENT:
        REQUIRE(value->count == 1);
        break;
    case TD_PICKLED_OBJECT:
        REQUIRE(value->count == TD_OBJECT_ITEMS);
        break;
    default:
        REQUIRE(value->kind >= TD_PICKLED_TUPLE || value->count == 0);
    }
}

static void check_value(const td_pickled *value, td_text input, int depth, int *checked) {
    REQUIRE(value && value->kind <= TD_PICKLED_OBJECT && depth <= TD_PICKLE_DEEPEST);
    check_shape(value, input);
    for (size_t i = 0; i < value->count && ++*checked < VALUES_TO_CHECK; i++)
        check_value(value->items[i], input, depth + 1, checked);
}

void fuzz(td_text input) {
    td_pickle pickle;
    td_error err = {TD_NO_OFFSET, ""};
    int rc = td_pickle_decode(&pickle, input, 0, &err);
    if (rc == SQLITE_OK) {
        int checked = 0;
        REQUIRE(pickle.size <= input.size && input.data[pickle.size - 1] == '.');
        check_value(pickle.root, input, 0, &checked);
    } else {
        fuzz_require_refusal(rc, &err);
    }
    td_pickle_free(&pickle);
}
