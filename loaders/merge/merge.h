/* Joins shards, which are trenddb files with parts of one run, as if all had been loaded at once.
 * It is all or nothing. */
#ifndef TD_MERGE_H
#define TD_MERGE_H
#include "loaders/base/db.h"
#include "loaders/base/progress.h"

/* `options` is JSON or TD_NO_TEXT, and `progress` may be NULL. Appends a summary to `json`. */
int td_merge(td_db *db, const char *path, td_text options, const td_progress *progress,
             td_buffer *json);

#endif
