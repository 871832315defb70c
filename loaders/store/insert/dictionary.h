/* A table that gives each distinct tuple an id, behind a cache of bounded size. */
#ifndef TD_DICTIONARY_H
#define TD_DICTIONARY_H
#include "loaders/base/db.h"
#include "loaders/records/batch.h"

typedef struct td_dictionary {
    const char *find_sql, *add_sql; /* each takes the stored fields as its parameters */
    size_t stored;                  /* any further fields only keep cache entries apart */
    bool owns_table; /* it stores all the fields, and nothing else adds to its table */

    td_map cache;
    bool is_complete;    /* the cache holds the whole table, so what it lacks is new */
    int64_t added_id;    /* of the latest new tuple */
    int64_t *latest;     /* the cache entry that was asked for last */
    uint32_t generation; /* a symbol's id from an earlier one may have been rolled back */
} td_dictionary;

/* The id of a packed tuple, which is added if it is new. `is_cached`, unless NULL, learns whether
 * the same tuple was asked for lately. */
int td_dictionary_id(td_db *db, td_dictionary *dictionary, td_text packed, int64_t *id,
                     bool *is_cached);

/* Whether `symbol` has to be looked up. If so, the caller must set its id. */
static inline bool td_dictionary_needs_look_up(const td_dictionary *dictionary, td_symbol *symbol) {
    if (!symbol || (symbol->id && symbol->generation == dictionary->generation)) return false;
    symbol->generation = dictionary->generation;
    return true;
}

/* Gives `symbol` its id, unless it has one or is NULL. */
static inline int td_dictionary_resolve(td_db *db, td_dictionary *dictionary, td_symbol *symbol) {
    if (!td_dictionary_needs_look_up(dictionary, symbol)) return SQLITE_OK;
    return td_dictionary_id(db, dictionary, td_symbol_tuple(symbol), &symbol->id, NULL);
}

/* Frees the cache and voids the ids of all symbols, as is needed after a rollback. */
static inline void td_dictionary_forget(td_dictionary *dictionary) {
    td_map_free(&dictionary->cache);
    dictionary->is_complete = false;
    dictionary->latest = NULL;
    dictionary->generation++;
}

#endif
