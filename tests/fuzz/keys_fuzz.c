/* The input is the key of a dump entry, the name of a target, or a list of ranks or steps. */
#include "loaders/base/number.h"
#include "loaders/base/ranges.h"
#include "loaders/names/dump_key.h"
#include "loaders/names/mapping.h"
#include "loaders/names/tags.h"
#include "tests/fuzz/fuzz.h"

/* Whether `text` is `whole` with some bytes left out. */
static bool is_drawn_from(td_text text, td_text whole) {
    size_t found = 0;
    for (size_t i = 0; i < whole.size && found < text.size; i++)
        found += whole.data[i] == text.data[found];
    return found == text.size;
}

static bool precedes(const td_tag *a, const td_tag *b) {
    size_t common = a->name.size < b->name.size ? a->name.size : b->name.size;
    int order = memcmp(a->name.data, b->name.data, common);
    if (order == 0) order = td_compare_ints((int64_t)a->name.size, (int64_t)b->name.size);
    return order ? order < 0 : strcmp(a->category, b->category) < 0;
}

static bool ends_in_number(td_text name) {
    return td_text_is_digits(td_text_take_last(&name, '.')) && name.data;
}

static void check_tags(td_tags *tags, td_text key, td_tag_rule rule) {
    REQUIRE(td_tags_parse(tags, key, rule) == SQLITE_OK);
    bool is_text = fuzz_is_utf8(key);
    for (const td_tag *tag = tags->items; tag && tag < tags->items + tags->count; tag++) {
        REQUIRE(tag->name.data && is_drawn_from(tag->name, key));
        REQUIRE(!is_text || fuzz_is_utf8(tag->name));
        REQUIRE(strcmp(tag->category, "layer") != 0 || ends_in_number(tag->name));
        REQUIRE(tag == tags->items || precedes(tag - 1, tag));
    }
}

static void check_stem(td_text key) {
    td_buffer stem = {0};
    td_direction direction = td_dump_key_direction(key);
    REQUIRE(direction == TD_NO_DIRECTION || td_text_has(key, td_direction_word(direction)));
    int64_t call = td_dump_key_stem(key, direction, &stem);
    REQUIRE(call >= 0 && call < TD_INT_LIMIT);
    REQUIRE(is_drawn_from(td_buffer_text(&stem), key));
    td_buffer_free(&stem);
}

static void check_layer(td_text name) {
    td_text layer = td_layer_of(name);
    REQUIRE(!layer.data || (ends_in_number(layer) && td_text_find(name, layer)));
}

/* Renaming a part to a byte that the name lacks can be undone. */
static void check_renaming(td_text name) {
    td_text part = {name.data + name.size / 2, name.size / 8};
    td_text stranger = TD_LITERAL("\1");
    if (part.size == 0 || td_text_find(name, stranger)) return;
    td_renamer renamer = {0};
    td_text renamed = name;
    REQUIRE(td_rename(&renamer, &renamed, part, stranger) == SQLITE_OK);
    REQUIRE(!td_text_find(renamed, part));
    REQUIRE(td_rename(&renamer, &renamed, stranger, part) == SQLITE_OK);
    REQUIRE(td_text_equal(renamed, name));
    td_renamer_free(&renamer);
}

static void check_ranges(td_text list) {
    td_ranges ranges = {0};
    td_ranges again = {0};
    td_buffer written = {0};
    if (td_ranges_parse(&ranges, list) == SQLITE_OK) td_ranges_write(&ranges, &written);
    if (written.size > 0) {
        REQUIRE(td_ranges_parse(&again, td_buffer_text(&written)) == SQLITE_OK);
        REQUIRE(td_ranges_cover(&ranges, &again) && td_ranges_cover(&again, &ranges));
        for (size_t i = 1; i < ranges.count; i++)
            REQUIRE(ranges.items[i - 1].last < ranges.items[i].first - 1);
    }
    td_buffer_free(&written);
    td_ranges_free(&again);
    td_ranges_free(&ranges);
}

void fuzz(td_text input) {
    td_tags tags = {0};
    for (td_tag_rule rule = TD_RULE_DUMP; rule <= TD_RULE_MONITOR; rule++)
        check_tags(&tags, input, rule);
    td_tags_free(&tags);
    check_stem(input);
    check_layer(input);
    check_renaming(input);
    check_ranges(input);
}
