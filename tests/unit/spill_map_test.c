#include "loaders/base/spill_map.h"
#include "tests/unit/support.h"

enum { KEYS = 2000, TINY_BUDGET = 16 << 10 };

static void put(td_spill_map *map, td_text key, td_tuple value) {
    CHECK_INT("put", td_spill_map_put(map, key, value), SQLITE_OK);
}

static void compare_with_an_array(td_spill_map *map) {
    int64_t latest[KEYS] = {0};
    uint64_t seed = 1;
    for (int64_t version = 1; version <= 4 * KEYS; version++) {
        size_t key = unit_below(&seed, KEYS);
        put(map, TD_KEY(key), TD_TUPLE(td_int(version), td_txt(TD_KEY(key)), td_str(NULL)));
        latest[key] = version;

        td_field found[3];
        key = unit_below(&seed, KEYS);
        int rc = td_spill_map_get(map, TD_KEY(key), found, TD_COUNT(found));
        REQUIRE(rc == (latest[key] ? SQLITE_ROW : SQLITE_DONE));
        if (rc == SQLITE_DONE) continue;
        REQUIRE(found[0].integer == latest[key] && td_text_equal(found[1].text, TD_KEY(key)));
        REQUIRE(!found[2].text.data && found[2].integer == TD_NO_INT);
    }
}

TEST(latest_value_is_found_whatever_the_budget) {
    static const size_t budgets[] = {0, TINY_BUDGET, SIZE_MAX};
    for (size_t i = 0; i < TD_COUNT(budgets); i++) {
        td_error err;
        td_spill_map map = td_spill_map_make(budgets[i], &err);
        compare_with_an_array(&map);
        CHECK_INT("is on disk", map.disk.handle != NULL, budgets[i] != SIZE_MAX);
        CU_ASSERT(!map.disk.handle || td_map_bytes(&map.memory) < 2 * TINY_BUDGET);
        td_spill_map_free(&map);
    }
}

/* A map whose further values all go to disk. */
static td_spill_map full_map(td_error *err) {
    td_spill_map map = td_spill_map_make(0, err);
    put(&map, td_text_of("first"), TD_TUPLE(td_int(0)));
    return map;
}

TEST(value_from_disk_can_be_the_next_key) {
    static const char *const chain[] = {"1", "1.0", "", "Module.layers.0.mlp.MLP.forward.0", "01"};
    td_error err;
    td_spill_map map = full_map(&err);
    for (size_t i = 1; i < TD_COUNT(chain); i++)
        put(&map, td_text_of(chain[i - 1]), TD_TUPLE(td_str(chain[i])));
    td_field link = td_str(chain[0]);
    for (size_t i = 1; i < TD_COUNT(chain); i++) {
        CU_ASSERT_EQUAL(td_spill_map_get(&map, link.text, &link, 1), SQLITE_ROW);
        CHECK_TEXT("link", link.text, chain[i]);
    }
    CU_ASSERT_EQUAL(td_spill_map_get(&map, link.text, &link, 1), SQLITE_DONE);
    td_spill_map_free(&map);
}

TEST(empty_tuple_is_found_on_disk) {
    td_error err;
    td_field unused;
    td_spill_map map = full_map(&err);
    put(&map, td_text_of("key"), TD_EMPTY_TUPLE);
    CHECK_INT("get", td_spill_map_get(&map, td_text_of("key"), &unused, 0), SQLITE_ROW);
    td_spill_map_free(&map);
}

TEST(freed_spill_map_is_empty_and_usable) {
    td_error err;
    td_spill_map map = td_spill_map_make(TINY_BUDGET, &err);
    for (int round = 0; round < 2; round++) {
        compare_with_an_array(&map);
        td_spill_map_free(&map);
    }
}
