#include "ext/diagnose/call_identity.h"

#include "ext/diagnose/queries.sql.h"
#include "loaders/names/dump_key.h"

#include <stdlib.h>

typedef struct td_dumped_call {
    int64_t seq, key_id, parent_id;
} dumped_call;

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

static int identify_calls(td_db *db, td_call_cache *cache) {
    td_map families = {0};
    int rc = SQLITE_OK;
    cache->identities.count = 0;
    for (size_t i = 0; rc == SQLITE_OK && i < cache->count; i++) {
        const dumped_call *call = &cache->calls[i];
        uint64_t api = 0;
        rc = find_api(db, &cache->apis, call->key_id, &api);
        if (rc == SQLITE_OK)
            rc = add_call(&cache->identities, &families, call->seq, api, call->parent_id);
    }
    if (rc == SQLITE_OK) tell_siblings_apart(&cache->identities, &families);
    td_map_free(&families);
    return rc;
}

/* Replaces the calls in the cache, and their identities unless they are the same calls. */
static int read_calls(td_db *db, td_call_cache *cache, int64_t rank, int64_t step) {
    enum { SEQ, KEY_ID, PARENT_ID };
    sqlite3_stmt *row = NULL;
    size_t count = 0;
    bool are_same = true;
    int rc = td_db_query(db, calls_sql, TD_TUPLE(td_int(rank), td_int(step)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        dumped_call call = {sqlite3_column_int64(row, SEQ), td_column_int(row, KEY_ID),
                            td_column_int(row, PARENT_ID)};
        if (!TD_RESERVE(cache->calls, cache->capacity, count + 1)) return SQLITE_NOMEM;
        are_same &= count < cache->count && memcmp(&call, &cache->calls[count], sizeof call) == 0;
        cache->calls[count++] = call;
    }
    if (rc != SQLITE_DONE) return rc;
    if (are_same && count == cache->count) return SQLITE_OK;
    cache->count = count;
    return identify_calls(db, cache);
}

int td_call_identities_read(td_db *db, td_call_cache *cache, int64_t rank, int64_t step,
                            td_call_identities *identities) {
    int rc = read_calls(db, cache, rank, step);
    size_t count = cache->identities.count;
    if (rc != SQLITE_OK || count == 0) return rc;
    if (!TD_RESERVE(identities->items, identities->capacity, count)) return SQLITE_NOMEM;
    memcpy(identities->items, cache->identities.items, count * sizeof *identities->items);
    identities->count = count;
    return SQLITE_OK;
}

void td_call_cache_free(td_call_cache *cache) {
    td_map_free(&cache->apis);
    free(cache->calls);
    free(cache->identities.items);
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
