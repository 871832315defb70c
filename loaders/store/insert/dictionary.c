#include "loaders/store/insert/dictionary.h"

#include "loaders/base/heap.h"

enum { MOST_FIELDS = 8, CACHE_BYTES = 12 << 20 };

static int find_or_add(td_db *db, td_dictionary *dictionary, td_text packed, int64_t *id) {
    td_field fields[MOST_FIELDS];
    td_tuple tuple = {fields, dictionary->stored};
    td_tuple_unpack(packed, fields, tuple.count);
    if (!dictionary->is_complete) {
        int rc = td_db_select_int(db, dictionary->find_sql, tuple, id);
        if (rc != SQLITE_OK || *id != TD_NO_INT) return rc;
    }
    int rc = td_db_execute(db, dictionary->add_sql, tuple);
    *id = dictionary->added_id = sqlite3_last_insert_rowid(db->handle);
    bool was_empty = *id == 1;
    dictionary->is_complete |= was_empty && dictionary->owns_table;
    return rc;
}

static int find_or_add_uncached(td_db *db, td_dictionary *dictionary, td_text packed, int64_t *id) {
    int rc = find_or_add(db, dictionary, packed, id);
    dictionary->is_complete = false;
    return rc;
}

/* Every step names its tensors in much the same order, so the entry after the latest is a good
 * guess. It lies next in memory, where the hash table would miss the processor's cache twice. */
static int64_t *cache_entry(td_dictionary *dictionary, td_text packed) {
    int64_t *guess = dictionary->latest ? td_map_next(dictionary->latest) : NULL;
    if (guess && td_text_equal(td_map_key(guess), packed)) return guess;
    if (td_map_bytes(&dictionary->cache) > CACHE_BYTES) {
        td_map_free(&dictionary->cache);
        dictionary->is_complete = false;
    }
    return td_map_put(&dictionary->cache, packed, sizeof *guess);
}

int td_dictionary_id(td_db *db, td_dictionary *dictionary, td_text packed, int64_t *id,
                     bool *is_cached) {
    if (packed.size > TD_HUGE_BYTES) {
        if (is_cached) *is_cached = false;
        return find_or_add_uncached(db, dictionary, packed, id);
    }
    int64_t *cached = dictionary->latest = cache_entry(dictionary, packed);
    if (!cached) return SQLITE_NOMEM;
    if (is_cached) *is_cached = *cached != 0;
    int rc = *cached ? SQLITE_OK : find_or_add(db, dictionary, packed, cached);
    *id = *cached;
    return rc;
}
