/* A job while a worker runs it: all that a loader needs, and where its records and warnings go. */
#ifndef TD_TASK_H
#define TD_TASK_H
#include "loaders/read/input.h"
#include "loaders/records/batch.h"
#include "loaders/records/job.h"
#include "loaders/records/options.h"
#include "loaders/records/report.h"

typedef struct td_task {
    const td_job *job;
    const td_options *options;
    td_meter *meter;
    size_t memory;      /* for the loader's look-up tables */
    td_report *reports; /* one for each of the job's files */
    int file;           /* the one being read */
    td_error *err;

    td_vocabulary **vocabulary; /* the worker's, which may be NULL, and is replaced when full */
    td_batch *batch;
    int64_t records;
    td_profile_info profile; /* if it is one */
    /* Takes the batch over, whatever its result, and may wait for the writer. */
    int (*ship)(void *receiver, td_batch *batch);
    void *receiver;
} td_task;

/* Each drops a record that is outside the job's ranks and steps. */
int td_task_add_row(td_task *task, const td_row *row);
int td_task_add_entry(td_task *task, const td_entry *entry);
/* See loaders/records/facts.h. The loader of a profile applies those filters itself. */
int td_task_add_fact(td_task *task, td_table_id table, int64_t rank, int64_t step,
                     td_tuple columns);
/* Says that the event that was just added lies within another of its name, and enters no total. */
int td_task_mark_nested(td_task *task, int64_t index);
/* Counts a record that a filter dropped. */
void td_task_leave_out(td_task *task);

/* Whether the records that wait to be shipped hold megabytes of text. */
bool td_task_has_huge_text(const td_task *task);
/* Ships them now, and not with the next record. There must be some. */
int td_task_ship(td_task *task);

/* Counts trouble in the file being read. Yields SQLITE_OK or SQLITE_NOMEM. */
#define td_task_warn(task, kind, offset, ...)                                                      \
    (td_error_set((task)->err, offset, __VA_ARGS__), td_task_note(task, (task)->file, kind))
/* The same for any file of the job, with the cause that `task->err` holds. */
int td_task_note(td_task *task, int file, td_warning_kind kind);
/* Counts repairs in the file being read, of which the first was at `offset`. */
int td_task_note_repairs(td_task *task, td_repair_kind repair, int64_t offset, int64_t count);

/* Takes the result of reading one file. A fault of that file goes into its report, and gives
 * SQLITE_OK; any other failure is returned. */
int td_task_settle(td_task *task, int file, int rc);
/* Settles the main file, and ships the last batch unless the file was refused. */
int td_task_finish(td_task *task, int rc);

#endif
