/* A file's rows can depend on other files: a later start of the job takes steps from it, and a key
 * that an earlier file has moves its row to the next micro-step. When those files change, it is
 * read again although it has not, so that the load ends like one of everything. */
#ifndef TD_REREADING_H
#define TD_REREADING_H
#include "loaders/store/sources/sources.h"
#include "loaders/store/sources/sweep.h"

/* It starts out zeroed. */
typedef struct td_rereading {
    td_jobs jobs;
    int64_t last_old_source; /* sources with greater ids are new in this load */
} td_rereading;

/* Copies those jobs that may depend on others. Call it before td_plan. */
int td_rereading_begin(td_rereading *again, const td_jobs *jobs, td_db *db);
/* Call it when the planned jobs are stored, and no row is pending. It keeps the jobs that have to
 * be read again, and removes their rows. */
int td_rereading_plan(td_rereading *again, td_sources *sources, td_sweeper *sweeper);

/* Has the next load read the files that could now have steps back from a later start. */
int td_rereading_defer_superseded(td_sources *sources);
/* The same for the files whose micro-steps would now be lower. */
int td_rereading_defer_displaced(td_sources *sources, const td_sweeper *sweeper);

#endif
