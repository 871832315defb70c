#include "loaders/profile/notes.h"
#include "tests/unit/support.h"

enum { TOPICS = 3, AS = 40, BS = 5, CS = 6, NOTES = 3000, NO_NOTE = 0 };

typedef int64_t latest_notes[TOPICS][AS][BS][CS];

static td_note_key random_key(uint64_t *seed) {
    td_note_key key;
    key.topic = (int64_t)unit_below(seed, TOPICS);
    key.a = (int64_t)unit_below(seed, AS);
    key.b = (int64_t)unit_below(seed, BS);
    key.c = (int64_t)unit_below(seed, CS);
    return key;
}

static int64_t number_under(td_notes *notes, td_note_key key) {
    td_note note = {{NO_NOTE}};
    bool is_found;
    CHECK_INT("get", td_notes_get(notes, key, &note, &is_found), SQLITE_OK);
    CHECK_INT("is found", is_found, note.numbers[0] != NO_NOTE);
    return note.numbers[0];
}

static void compare_with_an_array(td_notes *notes) {
    latest_notes latest = {0};
    uint64_t seed = 3;
    for (int64_t version = 1; version <= NOTES; version++) {
        td_note_key key = random_key(&seed);
        CHECK_INT("put", td_notes_put(notes, key, (td_note){{version}}), SQLITE_OK);
        latest[key.topic][key.a][key.b][key.c] = version;
    }
    CHECK_INT("seal", td_notes_seal(notes), SQLITE_OK);

    for (int i = 0; i < 4 * NOTES; i++) {
        td_note_key key = random_key(&seed);
        const int64_t *by_c = latest[key.topic][key.a][key.b];
        CHECK_INT("note", number_under(notes, key), by_c[key.c]);

        int greatest = CS - 1;
        while (greatest > 0 && by_c[greatest] == NO_NOTE)
            greatest--;
        key.c = TD_ANY;
        CHECK_INT("any note", number_under(notes, key), by_c[greatest]);
    }
    CHECK_INT("before all", number_under(notes, (td_note_key){0, -1, 0, 0}), NO_NOTE);
    CHECK_INT("after all", number_under(notes, (td_note_key){TOPICS - 1, AS, 0, 0}), NO_NOTE);
}

TEST(latest_note_is_found_whatever_the_budget) {
    static const size_t budgets[] = {16 << 20, 100000, 2000};
    for (size_t i = 0; i < TD_COUNT(budgets); i++) {
        td_error err;
        td_notes notes = td_notes_make(budgets[i], &err);
        compare_with_an_array(&notes);
        CHECK_INT("spilled", notes.blocks.has_file, i > 0);
        td_notes_free(&notes);
    }
}
