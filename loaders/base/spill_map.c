#include "loaders/base/spill_map.h"

static int open_disk(td_db *disk) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int rc = td_db_check(disk, sqlite3_open_v2("", &disk->handle, flags, NULL));
    if (rc != SQLITE_OK) return rc;
    return td_db_script(disk, "PRAGMA journal_mode = OFF; BEGIN;"
                              "CREATE TABLE map (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID");
}

static int put_on_disk(td_db *disk, td_text key, td_text packed) {
    int rc = disk->handle ? SQLITE_OK : open_disk(disk);
    if (rc == SQLITE_OK)
        rc = td_db_execute(disk, "REPLACE INTO map VALUES (?1, ?2)",
                           TD_TUPLE(td_txt(key), td_txt(packed)));
    if (rc == SQLITE_OK || rc == SQLITE_NOMEM) return rc;
    return td_fail(disk->err, rc, "writing a temporary file: %s", disk->err->message);
}

static int put_packed(td_spill_map *map, td_text key, td_text packed) {
    bool is_full = td_map_bytes(&map->memory) + packed.size > map->budget;
    td_text *kept =
        is_full ? td_map_find(&map->memory, key) : td_map_put(&map->memory, key, sizeof *kept);
    if (is_full) {
        if (kept) *kept = TD_NO_TEXT; /* the value on disk is the newer one */
        return put_on_disk(&map->disk, key, packed);
    }
    if (!kept || !td_arena_keep(&map->memory.arena, &packed)) return SQLITE_NOMEM;
    *kept = packed;
    return SQLITE_OK;
}

int td_spill_map_put(td_spill_map *map, td_text key, td_tuple value) {
    td_tuple_pack(&map->packed, value);
    if (map->packed.failed) return SQLITE_NOMEM;
    int rc = put_packed(map, key, td_buffer_text(&map->packed));
    td_buffer_clear(&map->packed);
    return rc;
}

static int get_from_disk(td_spill_map *map, td_text key, td_text *packed) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(&map->disk, "SELECT value FROM map WHERE key = ?1", TD_TUPLE(td_txt(key)),
                         &row);
    if (rc != SQLITE_ROW) return rc;

    const void *bytes = sqlite3_column_blob(row, 0);
    map->packed.size = 0;
    if (bytes) td_buffer_add_bytes(&map->packed, bytes, (size_t)sqlite3_column_bytes(row, 0));
    bool failed = !bytes && sqlite3_errcode(map->disk.handle) == SQLITE_NOMEM;
    td_db_stop(row);
    *packed = td_buffer_text(&map->packed);
    return failed || map->packed.failed ? SQLITE_NOMEM : SQLITE_ROW;
}

/* Keys are often asked for in the order in which they were put. The next entry lies close by, where
 * the hash table would miss the processor's cache. */
static const td_text *find_in_memory(td_spill_map *map, td_text key) {
    const td_text *found = map->latest ? td_map_next(map->latest) : NULL;
    if (!found || !td_text_equal(td_map_key(found), key)) found = td_map_find(&map->memory, key);
    if (found) map->latest = found;
    return found;
}

int td_spill_map_get(td_spill_map *map, td_text key, td_field *fields, size_t count) {
    const td_text *kept = find_in_memory(map, key);
    td_text packed = kept ? *kept : TD_NO_TEXT;
    int rc = SQLITE_ROW;
    if (!packed.data) rc = map->disk.handle ? get_from_disk(map, key, &packed) : SQLITE_DONE;
    if (rc == SQLITE_ROW) td_tuple_unpack(packed, fields, count);
    return rc;
}

void td_spill_map_free(td_spill_map *map) {
    td_db_finalize(&map->disk);
    (void)sqlite3_close(map->disk.handle); /* nothing is open, and nothing need be kept */
    td_map_free(&map->memory);
    td_buffer_free(&map->packed);
    *map = td_spill_map_make(map->budget, map->disk.err);
}
