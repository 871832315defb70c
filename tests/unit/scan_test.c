#include "loaders/read/scan.h"
#include "loaders/read/scan_portable.h"
#include "tests/unit/support.h"

static unsigned marks_by_definition(const char *at, char a, char b) {
    unsigned marks = 0;
    for (int i = 0; i < TD_SCAN_BLOCK; i++) {
        unsigned char byte = (unsigned char)at[i];
        if (at[i] == a || at[i] == b || byte < 0x20 || byte > 0x7F) marks |= 1U << i;
    }
    return marks;
}

static bool paths_agree(const char *block, char a, char b) {
    unsigned expected = marks_by_definition(block, a, b);
    unsigned native = td_scan_marks(block, a, b);
    unsigned portable = td_portable_marks(block, a, b);
    return CHECK(native == expected && portable == expected,
                 "native %04x, portable %04x, expected %04x", native, portable, expected);
}

/* A carry between the bytes of a word would show in some pair of neighbours. */
TEST(every_pair_of_neighbours_is_marked_alike_on_all_paths) {
    for (int place = 0; place + 1 < TD_SCAN_BLOCK; place++) {
        for (int pair = 0; pair <= 0xFFFF; pair++) {
            char block[] = "sixteen letters.";
            block[place] = (char)(pair >> 8);
            block[place + 1] = (char)pair;
            if (!paths_agree(block, '"', place % 2 ? ',' : '\\')) return;
        }
    }
}

TEST(stops_come_in_order_across_blocks) {
    const char text[96] = "a,b,,\"0123456789abcdefghijklmnopqrstuvwxyzABCDEF\xC3\xA9\n";
    static const int places[] = {1, 3, 4, 5, 48, 49, 50, 51};
    td_stops stops = td_stops_from(text, ',', '"');
    for (size_t i = 0; i < TD_COUNT(places); i++)
        CHECK_INT("place", td_stops_next(&stops, ',', '"') - text, places[i]);
}

TEST(runs_of_any_length_end_at_the_first_other_byte) {
    for (int length = 0; length < 40; length++) {
        for (int other = 0; other <= 0xFF; other++) {
            char text[64] = {0};
            text[length] = (char)other;
            memset(text, ' ', (size_t)length);
            if (other != ' ') CHECK_INT("spaces", td_scan_spaces(text) - text, length);
            memset(text, length % 2 ? '0' : '9', (size_t)length);
            if (!td_is_digit((char)other)) CHECK_INT("digits", td_scan_digits(text) - text, length);
        }
    }
}
