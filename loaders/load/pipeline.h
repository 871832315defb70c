/* Runs jobs on worker threads and hands their batches to the calling thread in the order of the
 * jobs, so that the result does not depend on the number of threads. Workers wait when too much
 * is queued. They never touch the caller's connection. */
#ifndef TD_PIPELINE_H
#define TD_PIPELINE_H
#include "loaders/base/db.h"
#include "loaders/base/progress.h"
#include "loaders/records/task.h"

typedef struct td_pipeline td_pipeline;

/* `host` is watched for an interrupt, and explains failures. `progress` may be NULL. */
int td_pipeline_start(const td_jobs *jobs, const td_options *options, td_db *host,
                      const td_progress *progress, td_pipeline **out);

/* SQLITE_ROW with the next batch of the current job, which the caller frees; or SQLITE_DONE, with
 * no batch and the reports of the job's files, valid until the next call, which begins the next
 * job. Batches that came before a refusal must be undone. */
int td_pipeline_next(td_pipeline *pipeline, td_batch **batch, td_report **reports);

/* Cancels what is left, and waits for the workers. NULL is allowed. */
void td_pipeline_stop(td_pipeline *pipeline);

#endif
