/* Finds collections, and gives each its database: <collection>/sqlite/msprof.trend.db. */
#ifndef TD_MSPROF_COLLECTION_H
#define TD_MSPROF_COLLECTION_H
#include "ext/compat/msprof/msprof.h"

typedef struct td_collection {
    td_msprof *run;
    const char *path;
    td_db db;
    const char *database; /* its path */
    bool is_kept;         /* the database is at that path, and not a temporary one */
    bool is_outdated;     /* the load failed, so the database is of no use */
    /* List the files written, lest a later load take them for the vendor's export. */
    bool lists_outputs;
    bool was_interrupted; /* by the host's connection */
} td_collection;

/* Adds the paths of the collections at or below `run->root`. */
int td_collections_find(td_msprof *run, td_strings *paths);
/* Loads it, and defines the views of collection.sql. Close it whatever the result. */
int td_collection_open(td_collection *collection, bool may_write);
/* With `clear`, removes its database. */
void td_collection_close(td_collection *collection);
/* Narrows the view `chosen` to the iterations of the options. */
int td_collection_choose(td_collection *collection);

#endif
