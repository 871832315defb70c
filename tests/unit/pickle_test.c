/* Lookups in a pickle's values. tests/e2e/reading/test_pickle.py compares the values with Python's.
 */
#include "loaders/read/pickle/pickle.h"
#include "tests/unit/support.h"

TEST(members_are_found_in_dicts_and_in_ordered_dicts) {
    /* {1: None, "a": "x", "a": "y", "o": OrderedDict(b="z")}, and then other bytes. */
    td_text bytes =
        TD_LITERAL("}(K\1NU\1aU\1xU\1aU\1yU\1occollections\nOrderedDict\n)RU\1bU\1zsu.rest");
    td_pickle pickle;
    td_error err;
    REQUIRE(td_pickle_decode(&pickle, bytes, 0, &err) == SQLITE_OK);
    CHECK_INT("size", pickle.size, bytes.size - strlen("rest"));
    const td_pickled *ordered = td_pickled_member(pickle.root, "o");
    CHECK_TEXT("the last of two", td_pickled_string(td_pickled_member(pickle.root, "a")), "y");
    CHECK_TEXT("in an object", td_pickled_string(td_pickled_member(ordered, "b")), "z");
    CU_ASSERT(!td_pickled_member(pickle.root, ""));
    CU_ASSERT(!td_pickled_member(td_pickled_member(pickle.root, "missing"), "b"));
    CU_ASSERT(td_pickled_call_of(ordered, "collections", "OrderedDict") != NULL);
    CU_ASSERT(!td_pickled_call_of(ordered, "other", "OrderedDict"));
    td_pickle_free(&pickle);
}
