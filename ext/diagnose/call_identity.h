/* Knows a call of an API again in another step or on another rank. Its number will not do, since
 * that counts through the whole model and shifts whenever an expert is idle.
 *
 * Two calls are the same if they have the same parent module, which calls that API equally often,
 * and the same turn among those calls. */
#ifndef TD_CALL_IDENTITY_H
#define TD_CALL_IDENTITY_H
#include "loaders/base/db.h"

typedef struct td_call_identity {
    int64_t seq;
    uint64_t identity;
} td_call_identity;

/* Of one rank and step, by seq, which may have wide gaps. It starts out zeroed; free `items`. */
typedef struct td_call_identities {
    td_call_identity *items;
    size_t count, capacity;
} td_call_identities;

/* Serves all ranks and steps of one database. It starts out zeroed. */
typedef struct td_call_cache {
    td_map apis;                  /* by the id of a key */
    struct td_dumped_call *calls; /* those that were read last, which most steps repeat, */
    size_t count, capacity;
    td_call_identities identities; /* and their identities */
} td_call_cache;

int td_call_identities_read(td_db *db, td_call_cache *cache, int64_t rank, int64_t step,
                            td_call_identities *identities);
void td_call_cache_free(td_call_cache *cache);

/* 0 for what has a name of its own, such as a module. */
uint64_t td_identity_of_call(const td_call_identities *identities, int64_t seq);

#endif
