/* A file to load, with the files that go with it and what its path says about it. */
#ifndef TD_JOB_H
#define TD_JOB_H
#include "loaders/base/arena.h"
#include "loaders/base/selection.h"
#include "loaders/base/tuple.h"

/* The first of a job's files, under which its rows are recorded. */
enum { TD_MAIN_FILE };

typedef struct td_file {
    const char *path; /* NULL if there is no such file */
    int64_t bytes, modified_ns;
    const char *format; /* for the table `sources` */
} td_file;

typedef struct td_job {
    const struct td_format *format;
    td_file *files;
    int file_count;
    bool is_profile;     /* its format is a profiler's */
    bool is_folder;      /* the main file is a folder, and the others are those to read in it */
    int64_t rank, step;  /* TD_NO_INT if the records give their own */
    int64_t likely_rank; /* of a profile whose records tell none; or TD_NO_INT */
    int64_t step_offset; /* `step` includes it already */
    int64_t first_step;  /* as far as the path tells: jobs run in this order */
    int64_t process_id;  /* from a folder called proc<pid> or pid<pid>, or TD_NO_INT */
    td_text stage;       /* the part of its step that it covers, or TD_NO_TEXT for all */
    int64_t first_seq;   /* of its entries; it orders the stages of a step */

    td_text origin;    /* the start of the path that all files of one process have in common */
    int64_t started;   /* when that process began, in seconds from New Year; or TD_NO_INT */
    bool shares_steps; /* other files of its origin may hold more of the same metric and step */

    const char *doubt;              /* why its rank or step may be wrong, or NULL */
    int argument;                   /* which of the paths given led to it */
    td_text searched;               /* that path, as the start of its own */
    const td_ranges *ranks, *steps; /* the records to keep, */
    const td_selection *selection;  /* as far as this, unless it is NULL, selects them too */

    bool is_named; /* the user named the file itself */
    /* The load would succeed without it, and so it must with it: it is read last, its faults are
     * plain warnings, and its rows give way to those of another run. */
    bool is_optional;
    const char *left_out_for; /* the path of a file that is loaded in its place, or NULL */

    /* The row of resume_points to go on from. `resume_state` is NULL if all is to be read. */
    const char *resume_state;
    int64_t resume_offset, reread_step;
} td_job;

/* It starts out zeroed. */
typedef struct td_jobs {
    td_job *items;
    size_t count, capacity;
    td_arena arena; /* the paths */
} td_jobs;

/* Start times have no year, so the later of two is less than half a year ahead. They are only
 * ever compared, so every month has 31 days. */
static inline bool td_started_later(int64_t started, int64_t other) {
    enum { SECONDS_IN_YEAR = 12 * 31 * 24 * 60 * 60 };
    int64_t ahead = (started - other + SECONDS_IN_YEAR) % SECONDS_IN_YEAR;
    return ahead > 0 && ahead < SECONDS_IN_YEAR / 2;
}

static inline const char *td_job_path(const td_job *job) {
    return job->files[TD_MAIN_FILE].path;
}

static inline bool td_job_keeps(const td_job *job, int64_t rank, int64_t step) {
    if (job->selection) return td_selection_contains(job->selection, rank, step);
    return td_ranges_contain(job->ranks, rank) && td_ranges_contain(job->steps, step);
}

/* Starts a job with copies of `files`, whose path has told nothing yet and which keeps all. */
int td_jobs_make(td_jobs *jobs, const struct td_format *format, const td_file *files, size_t count,
                 td_job *job);

/* Sets the size and time of `file`, and no path. False unless there is a regular file at `path`. */
bool td_file_measure(const char *path, td_file *file);
/* Sets `file` to the regular file at `path`, or to no file if there is none. */
int td_jobs_find_file(td_jobs *jobs, const char *path, td_file *file);
/* The same for the file `name`, plain or else packed, in the folder that `path` is in. */
int td_jobs_find_beside(td_jobs *jobs, td_text path, td_text name, td_file *file);
int td_jobs_add(td_jobs *jobs, const td_job *job);
/* By trend_data's key. Paths stay in the order given, so that with `replace` the last one wins. */
void td_jobs_sort(td_jobs *jobs);
int64_t td_jobs_bytes(const td_jobs *jobs);
void td_jobs_free(td_jobs *jobs);

#endif
