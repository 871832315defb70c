#include "ext/diagnose/call_identity.h"

#include "ext/diagnose/queries.sql.h"
#include "loaders/names/dump_key.h"

/* The calls of one API in one module. */
typedef struct siblings {
    uint64_t count, turn;
} siblings;

/* A hash of the API and the direction, or 0 if the key is not that of an API's call. */
static int hash_key(td_text key, uint64_t *hash) {
    td_direction direction = td_dump_key_direction(key);
    *hash = 0;
    if (td_dump_key_is_module(key) || direction > TD_BACKWARD) return SQLITE_OK;
    td_buffer stem = {0};
    (void)td_dump_key_stem(key, direction, &stem);
    td_buffer_add_string(&stem, td_direction_word(direction));
    int rc = td_buffer_status(&stem);
    if (rc == SQLITE_OK) *hash = td_hash(td_buffer_text(&stem));
    td_buffer_free(&stem);
    return rc;
}

static int find_api(td_db *db, td_map *apis, int64_t key_id, uint64_t *api) {
    uint64_t *known = td_map_find(apis, TD_KEY(key_id));
    if (known) {
        *api = *known;
        return SQLITE_OK;
    }
    sqlite3_stmt *row = NULL;
    td_text key;
    int rc = td_db_query(db, text_of_id_sql, TD_TUPLE(td_int(key_id)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, 0, &key);
    if (rc == SQLITE_OK) rc = hash_key(key, api);
    td_db_stop(row);
    if (rc != SQLITE_OK) return rc;
    known = td_map_put(apis, TD_KEY(key_id), sizeof *known);
    if (!known) return SQLITE_NOMEM;
    *known = *api;
    return SQLITE_OK;
}

/* For now, the identity is only that of the siblings. */
static int add_call(td_call_identities *identities, td_map *families, size_t seq, uint64_t api,
                    int64_t parent_id) {
    const uint64_t parts[] = {api, (uint64_t)parent_id};
    uint64_t family = td_hash(TD_KEY(parts)) | 1;
    siblings *calls = td_map_put(families, TD_KEY(family), sizeof *calls);
    if (!calls || !TD_RESERVE(identities->items, identities->capacity, seq + 1))
        return SQLITE_NOMEM;
    while (identities->count <= seq)
        identities->items[identities->count++] = 0;
    identities->items[seq] = family;
    calls->count++;
    return SQLITE_OK;
}

static void tell_siblings_apart(td_call_identities *identities, const td_map *families) {
    for (size_t seq = 0; seq < identities->count; seq++) {
        siblings *calls = td_map_find(families, TD_KEY(identities->items[seq]));
        if (!calls) continue;
        const uint64_t parts[] = {identities->items[seq], calls->count, calls->turn++};
        identities->items[seq] = td_hash(TD_KEY(parts)) | 1;
    }
}

int td_call_identities_read(td_db *db, td_map *apis, int64_t rank, int64_t step,
                            td_call_identities *identities) {
    enum { SEQ, KEY_ID, PARENT_ID };
    td_map families = {0};
    sqlite3_stmt *row = NULL;
    identities->count = 0;
    int rc = td_db_query(db, calls_sql, TD_TUPLE(td_int(rank), td_int(step)), &row);
    while (rc == SQLITE_ROW) {
        uint64_t api = 0;
        rc = find_api(db, apis, td_column_int(row, KEY_ID), &api);
        if (rc == SQLITE_OK && api != 0)
            rc = add_call(identities, &families, (size_t)td_column_int(row, SEQ), api,
                          td_column_int(row, PARENT_ID));
        if (rc == SQLITE_OK) rc = td_db_next(db, row);
    }
    if (rc == SQLITE_DONE) tell_siblings_apart(identities, &families);
    td_map_free(&families);
    return td_done(rc);
}
