#include "ext/diagnose/call_identity.h"

#include "ext/diagnose/queries.sql.h"
#include "loaders/names/dump_key.h"

#include <stdlib.h>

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
static int add_call(td_call_identities *identities, td_map *families, int64_t seq, uint64_t api,
                    int64_t parent_id) {
    if (identities->count == 0 || identities->items[identities->count - 1].seq != seq) {
        if (!TD_RESERVE(identities->items, identities->capacity, identities->count + 1))
            return SQLITE_NOMEM;
        identities->items[identities->count++] = (td_call_identity){.seq = seq};
    }
    if (api == 0) return SQLITE_OK;
    const uint64_t parts[] = {api, (uint64_t)parent_id};
    uint64_t family = td_hash(TD_KEY(parts)) | 1;
    siblings *calls = td_map_put(families, TD_KEY(family), sizeof *calls);
    if (!calls) return SQLITE_NOMEM;
    identities->items[identities->count - 1].identity = family;
    calls->count++;
    return SQLITE_OK;
}

static void tell_siblings_apart(td_call_identities *identities, const td_map *families) {
    for (size_t i = 0; i < identities->count; i++) {
        uint64_t *identity = &identities->items[i].identity;
        siblings *calls = td_map_find(families, TD_KEY(*identity));
        if (!calls) continue;
        const uint64_t parts[] = {*identity, calls->count, calls->turn++};
        *identity = td_hash(TD_KEY(parts)) | 1;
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
        if (rc == SQLITE_OK)
            rc = add_call(identities, &families, sqlite3_column_int64(row, SEQ), api,
                          td_column_int(row, PARENT_ID));
        if (rc == SQLITE_OK) rc = td_db_next(db, row);
    }
    if (rc == SQLITE_DONE) tell_siblings_apart(identities, &families);
    td_map_free(&families);
    return td_done(rc);
}

static int compare_seq(const void *seq, const void *call) {
    return TD_COMPARE(*(const int64_t *)seq, ((const td_call_identity *)call)->seq);
}

uint64_t td_identity_of_call(const td_call_identities *identities, int64_t seq) {
    if (seq < 0 || identities->count == 0) return 0;
    const td_call_identity *calls = identities->items;
    size_t without_gaps = (size_t)(seq - calls->seq);
    if (without_gaps < identities->count && calls[without_gaps].seq == seq)
        return calls[without_gaps].identity;
    const td_call_identity *found =
        bsearch(&seq, calls, identities->count, sizeof *calls, compare_seq);
    return found ? found->identity : 0;
}
