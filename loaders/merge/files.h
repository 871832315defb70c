/* Reconciles the input files of a shard with those of the merged file, and notes in temp.taken the
 * ones whose records are to be copied. docs/cluster.md gives the rules. */
#ifndef TD_MERGE_FILES_H
#define TD_MERGE_FILES_H
#include "loaders/store/store.h"

/* The caller sets `store` and `shard`, and zeroes the rest. */
typedef struct td_files {
    td_store *store;
    td_db *shard;
    int64_t outdated;  /* files of which the merged file has a later version */
    bool has_changed;  /* records are to come, or have gone */
    int64_t rewritten; /* a source whose file has changed, or 0 */
} td_files;

/* Deals with the files whose lowest rank is in `ranks`, and removes the records that they
 * replace_ours. */
int td_merge_files(td_files *files, td_range ranks);

#endif
