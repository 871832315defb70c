#include "loaders/profile/notes.h"

#include "loaders/base/db.h"
#include "loaders/base/number.h"

#include <stdlib.h>

enum { FEWEST_IN_BLOCK = 64, MOST_BLOCKS = 1 << 16 };

typedef struct entry {
    td_note_key key;
    td_note note;
    int64_t ordinal;
} entry;

static int compare_keys(const td_note_key *left, const td_note_key *right) {
    if (left->topic != right->topic) return td_compare_ints(left->topic, right->topic);
    if (left->a != right->a) return td_compare_ints(left->a, right->a);
    if (left->b != right->b) return td_compare_ints(left->b, right->b);
    return td_compare_ints(left->c, right->c);
}

static int compare_entries(const void *a, const void *b) {
    const entry *left = a;
    const entry *right = b;
    int by_key = compare_keys(&left->key, &right->key);
    return by_key != 0 ? by_key : td_compare_ints(left->ordinal, right->ordinal);
}

td_notes td_notes_make(size_t budget, td_error *err) {
    return (td_notes){.unsealed = td_sorter_make(sizeof(entry), compare_entries, budget / 2, err),
                      .blocks = {.budget = budget / 2, .err = err}};
}

int td_notes_put(td_notes *notes, td_note_key key, td_note note) {
    notes->has[key.topic] = true;
    return td_sorter_add(&notes->unsealed, &(entry){key, note, (int64_t)notes->count++});
}

int td_notes_seal(td_notes *notes) {
    notes->in_block = FEWEST_IN_BLOCK + notes->count / MOST_BLOCKS;
    notes->first_keys = calloc(notes->count / notes->in_block + 1, sizeof *notes->first_keys);
    int rc = notes->first_keys ? SQLITE_OK : SQLITE_NOMEM;
    entry next;
    for (size_t i = 0;
         rc == SQLITE_OK && (rc = td_sorter_next(&notes->unsealed, &next)) == SQLITE_ROW; i++) {
        if (i % notes->in_block == 0) notes->first_keys[notes->block_count++] = next.key;
        rc = td_spool_write(&notes->blocks, TD_KEY(next));
    }
    td_sorter_free(&notes->unsealed);
    for (td_topic topic = 0; topic < TD_TOPICS; topic++)
        notes->readers[topic] = td_spool_reader_of(&notes->blocks, notes->in_block * sizeof next);
    return td_done(rc);
}

/* How many of the sorted items are at most `key`. Each has `size` bytes and starts with a key. */
static size_t count_up_to(const td_note_key *key, const void *items, size_t count, size_t size) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        const void *item = (const char *)items + middle * size;
        if (compare_keys(item, key) <= 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Finds the last entry that is at most `key`: SQLITE_ROW or SQLITE_DONE. */
static int find_floor(td_notes *notes, const td_note_key *key, const entry **floor) {
    size_t blocks = count_up_to(key, notes->first_keys, notes->block_count, sizeof *key);
    if (blocks == 0) return SQLITE_DONE;
    size_t first = (blocks - 1) * notes->in_block;
    size_t count = blocks < notes->block_count ? notes->in_block : notes->count - first;

    td_spool_reader *reader = &notes->readers[key->topic];
    const char *bytes = NULL;
    reader->next = (int64_t)(first * sizeof(entry));
    int rc = td_spool_read(reader, count * sizeof(entry), &bytes);
    if (rc != SQLITE_ROW) return rc;
    const entry *block = (const void *)bytes; /* aligned, since the spool holds nothing else */
    *floor = &block[count_up_to(key, block, count, sizeof *block) - 1];
    return SQLITE_ROW;
}

int td_notes_get_floor(td_notes *notes, td_note_key *key, td_note *note, bool *is_found) {
    const entry *floor = NULL;
    *is_found = false;
    int rc = notes->has[key->topic] ? find_floor(notes, key, &floor) : SQLITE_DONE;
    if (!floor) return td_done(rc);
    *is_found = floor->key.topic == key->topic && floor->key.a == key->a && floor->key.b == key->b;
    if (!*is_found) return SQLITE_OK;
    key->c = floor->key.c;
    *note = floor->note;
    return SQLITE_OK;
}

int td_notes_get(td_notes *notes, td_note_key key, td_note *note, bool *is_found) {
    td_note_key floor = key;
    td_note found;
    int rc = td_notes_get_floor(notes, &floor, &found, is_found);
    *is_found &= key.c == TD_ANY || key.c == floor.c;
    if (*is_found) *note = found;
    return rc;
}

void td_notes_free(td_notes *notes) {
    td_sorter_free(&notes->unsealed);
    td_spool_free(&notes->blocks);
    free(notes->first_keys);
    for (td_topic topic = 0; topic < TD_TOPICS; topic++)
        td_buffer_free(&notes->readers[topic].window);
}
