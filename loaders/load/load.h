/* One load: discover the files, parse them on worker threads, and write them, atomically. */
#ifndef TD_LOAD_H
#define TD_LOAD_H
#include "loaders/base/db.h"
#include "loaders/base/progress.h"
#include "loaders/records/options.h"
#include "loaders/store/sources/summary.h"

/* On failure the database is as it was. So the summary is written to `json` before the commit,
 * after which nothing may fail. `progress` and `json` may be NULL. */
int td_load(td_db *db, const char *path, const td_options *options, const td_progress *progress,
            td_summary *summary, td_buffer *json);

#endif
