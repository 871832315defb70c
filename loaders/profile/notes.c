#include "loaders/profile/notes.h"

typedef struct key_bytes {
    char topic;
    char numbers[3][8];
} key_bytes;

/* The high byte first, so that notes on neighbouring events are neighbours on disk too. */
static key_bytes encode(td_note_key key) {
    const int64_t numbers[] = {key.a, key.b, key.c};
    key_bytes bytes = {.topic = (char)key.topic};
    for (int number = 0; number < 3; number++)
        for (int byte = 0; byte < 8; byte++)
            bytes.numbers[number][byte] = (char)((uint64_t)numbers[number] >> (56 - 8 * byte));
    return bytes;
}

int td_notes_put(td_notes *notes, td_note_key key, td_tuple value) {
    key_bytes bytes = encode(key);
    notes->has[key.topic] = true;
    return td_spill_map_put(&notes->map, TD_KEY(bytes), value);
}

int td_notes_get(td_notes *notes, td_note_key key, td_field *fields, size_t count, bool *is_found) {
    *is_found = false;
    if (!notes->has[key.topic]) return SQLITE_OK;
    key_bytes bytes = encode(key);
    int rc = td_spill_map_get(&notes->map, TD_KEY(bytes), fields, count);
    *is_found = rc == SQLITE_ROW;
    return *is_found ? SQLITE_OK : td_done(rc);
}
