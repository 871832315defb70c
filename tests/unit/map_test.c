#include "loaders/base/map.h"
#include "tests/unit/support.h"

TEST(values_keep_their_place_and_order_as_the_map_grows) {
    static int64_t *values[20000];
    td_map map = {0};
    for (size_t key = 0; key < TD_COUNT(values); key++) {
        values[key] = td_map_put(&map, TD_KEY(key), sizeof **values);
        REQUIRE(values[key] && *values[key] == 0);
        *values[key] = (int64_t)key;
    }
    const int64_t *value = td_map_first(&map);
    for (size_t key = 0; key < TD_COUNT(values); key++, value = td_map_next(value)) {
        REQUIRE(value == values[key] && *value == (int64_t)key);
        REQUIRE(td_map_find(&map, TD_KEY(key)) == value);
        REQUIRE(td_map_put(&map, TD_KEY(key), sizeof *value) == value);
        REQUIRE(td_text_equal(td_map_key(value), TD_KEY(key)));
    }
    CU_ASSERT_PTR_NULL(value);
    CHECK_INT("count", map.count, TD_COUNT(values));
    CU_ASSERT_PTR_NULL(td_map_find(&map, td_text_of("absent")));
    td_map_free(&map);
}

TEST(every_byte_and_the_length_of_a_key_reach_its_hash) {
    enum { LONGEST = 50 };
    char key[LONGEST] = "";
    td_map hashes = {0};
    size_t keys = 0;
    for (size_t size = 0; size < LONGEST; size++) {
        for (size_t marked = 0; marked <= size; marked++, keys++) {
            key[marked] = 1;
            uint64_t hash = td_hash((td_text){key, size});
            key[marked] = 0;
            CU_ASSERT_PTR_NOT_NULL(td_map_put(&hashes, TD_KEY(hash), 0));
        }
    }
    CHECK_INT("different hashes", hashes.count, keys);
    td_map_free(&hashes);
}

TEST(keys_may_be_empty_or_huge_and_are_copied) {
    static char huge[200000];
    td_text key = {huge, sizeof huge};
    td_map map = {0};
    const void *of_empty = td_map_put(&map, td_text_of(""), 1);
    const void *of_huge = td_map_put(&map, key, 1);
    huge[0] = 'x';
    CU_ASSERT_PTR_NULL(td_map_find(&map, key));
    huge[0] = '\0';
    CU_ASSERT(of_huge && td_map_find(&map, key) == of_huge);
    CU_ASSERT(of_empty && td_map_find(&map, td_text_of("")) == of_empty);
    CU_ASSERT(td_map_bytes(&map) > sizeof huge);
    td_map_free(&map);
}

TEST(freed_map_is_empty_and_usable) {
    td_map map = {0};
    for (int round = 0; round < 2; round++) {
        CU_ASSERT_PTR_NULL(td_map_find(&map, td_text_of("key")));
        CU_ASSERT_PTR_NULL(td_map_first(&map));
        CHECK_INT("bytes", td_map_bytes(&map), 0);
        CU_ASSERT_PTR_NOT_NULL(td_map_put(&map, td_text_of("key"), 1));
        td_map_free(&map);
    }
}
