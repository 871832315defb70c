/* The input formats. A new one is a td_format and a row in format.c. */
#ifndef TD_FORMAT_H
#define TD_FORMAT_H
#include "loaders/records/task.h"

typedef struct td_candidate {
    td_text path; /* absolute, and less a final ".gz" */
    td_text head; /* its first bytes, unpacked; TD_NO_TEXT unless the user named this very file */
} td_candidate;

typedef struct td_format {
    const char *name;
    const char *family; /* the `format` option takes this or the name */
    bool (*matches)(const td_candidate *file);
    /* Fills in what the path tells. Texts point into `path`; a job has no rank or step at first. */
    int (*locate)(td_text path, const td_options *options, td_job *job);
    /* Runs on a worker thread. */
    int (*load)(td_task *task);
    /* The names of the job's files in their folder, if it can have more than one. */
    const char *file_names[TD_JOB_FILES];
} td_format;

extern const td_format td_dump_format, td_debug_format, td_dump_log_format, td_graph_format,
    td_monitor_v1_format, td_monitor_v2_format, td_trend_db_format;

/* The format of `file`, or NULL. With `wanted`, only that format or family is considered, and a
 * file that the user named is taken for it whatever it looks like. */
const td_format *td_format_detect(const td_candidate *file, const char *wanted);
int td_format_check_name(const char *name, td_error *err);

/* Reads a name such as "step12" or "rank_3". */
bool td_numbered_name(td_text name, const char *prefix, int64_t *number);
/* Whether the first line of a file holds `word`. */
bool td_first_line_has(td_text head, const char *word);

#endif
