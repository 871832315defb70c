/* The table `sources`: which files need reading, and how their reading went. */
#ifndef TD_SOURCES_H
#define TD_SOURCES_H
#include "loaders/base/db.h"
#include "loaders/records/job.h"
#include "loaders/records/options.h"
#include "loaders/store/sources/summary.h"

typedef struct td_sources {
    td_db *db;
    const td_options *options;
    int64_t naming, key_filter; /* digests of the options */
    td_summary *summary;
    td_map begun;                          /* the ids of the files that this load has read */
    td_map selections;                     /* by id, the td_selection of each job that has one */
    bool has_shared_a_place, has_replaced; /* of the claims of this load */

    td_map profile_ranks;   /* those that the profiles of this load have */
    int64_t next_free_rank; /* all from as_rank up to this one are among them */

    /* These belong to cycles.h. */
    td_map cycles;        /* by process, its latest profile in this load */
    td_map processes;     /* by process, its latest source, */
    int64_t last_profile; /* among those up to this one */
    td_map series;        /* of cycles without steps, by rank */
} td_sources;

/* What the database remembers of a file. */
typedef struct td_history {
    int64_t source_id;     /* TD_NO_INT if nothing */
    bool is_current;       /* it is as it was, and was read as the job would read it */
    bool is_shifted;       /* the job would give its rows other ranks or steps */
    bool is_rewritten;     /* its size or time differs */
    bool is_refiltered;    /* the job may select fewer of its keys */
    bool has_same_options; /* it was read as the job would read it */
    bool has_old_reading;  /* a trenddb of an earlier format read it */
    bool is_replaced, is_refused, has_records;
    int64_t rank;
    td_selection taken;
} td_history;

/* Reads a list of ranks or steps that comes from `sources`. */
int td_column_ranges(td_db *db, sqlite3_stmt *row, int column, td_ranges *ranges);
/* Reads its columns ranks, steps and selection, of which `column` is the first. */
int td_column_selection(td_db *db, sqlite3_stmt *row, int column, td_selection *selection);
/* Sets those columns, also for the source's members. */
int td_sources_set_selection(td_db *db, int64_t id, const td_selection *selection);

/* The id of the file at `path`, packed or not, or TD_NO_INT. */
int td_sources_find(td_db *db, const char *path, int64_t *id);
/* Whether that file of the job is one with records, and not a companion or a list of files. */
bool td_job_reads_records_from(const td_job *job, int file);

/* Call td_history_free whatever the result. */
int td_sources_look_up(td_sources *sources, const td_job *job, int file, td_history *history);
void td_history_free(td_history *history);
/* Makes the job keep what was taken from its file before, too. It empties `history->taken`. */
int td_sources_widen(td_sources *sources, td_job *job, td_history *history);
/* Reports again why an unchanged file was refused or repaired. */
int td_sources_repeat_faults(td_sources *sources, const char *path);

/* The id of a file that is about to be read. Its old warnings are dropped. */
int td_sources_begin(td_sources *sources, const char *path, int64_t *id);
/* The same for a file of which only the end is read. The warnings on the rest stay. */
int td_sources_resume(td_sources *sources, const char *path, int64_t *id);
/* Records the outcome, with the report's warnings. */
int td_sources_end(td_sources *sources, int64_t id, const td_job *job, int file, int64_t rank,
                   const td_report *report, const char *status);
/* Lists the job's other files under the source `id`, in place of those that it had. */
int td_sources_list_members(td_sources *sources, int64_t id, const td_job *job, int64_t rank,
                            const td_report *reports);
int td_sources_reserve_rank(td_sources *sources, int64_t rank);
void td_sources_free(td_sources *sources);
/* Warns if a file that has rows here is gone. */
int td_sources_check_vanished(td_sources *sources);
int td_sources_ignore(td_sources *sources, const char *path);
/* Whether ignoring the file again, with a warning if it `is_unread`, would change nothing. */
int td_sources_knows_ignored(td_sources *sources, const char *path, bool is_unread, bool *knows);
/* Warns of an ignored file that looks like input, with the cause in `why`, which it changes. */
int td_sources_warn_unread(td_sources *sources, const char *path, td_error *why);
/* Drops those warnings for files that have since been renamed or removed. */
int td_sources_forget_unread(td_sources *sources);

/* Adds to the warnings of a file. In a strict load, a fault is an error instead. */
int td_sources_warn(td_sources *sources, int64_t id, const char *path, td_warning_kind kind,
                    const td_warning *warning);
int td_sources_warn_all(td_sources *sources, int64_t id, const char *path, const td_report *report);
/* Notes that another source took over rows of this one: `why` is "replaced" or "superseded". */
int td_sources_note_lost_rows(td_sources *sources, int64_t id, int64_t lost, const char *why);

#endif
