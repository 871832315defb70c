/* What the two halves of data2db, for dumps and for monitor output, have in common. */
#ifndef TD_CONVERSION_H
#define TD_CONVERSION_H
#include "ext/compat/data2db/output.h"
#include "loaders/base/folder.h"
#include "loaders/load/pipeline.h"
#include "loaders/store/sources/summary.h"

typedef struct td_conversion {
    td_db *host;
    const char *data;
    td_options options; /* only the mapping and the threads */
    bool micro_step;
    const td_progress *progress;
    td_summary summary; /* only the warnings */
} td_conversion;

typedef struct td_converter {
    const char *format, *file_name;
    /* Adds the jobs in the folder `name` of the data, if it is one of this format's. */
    int (*find)(td_conversion *run, const char *name, td_jobs *jobs);
    /* Opens `output` at `path` and fills it. */
    int (*convert)(td_conversion *run, td_jobs *jobs, const char *path, td_output *output);
} td_converter;

extern const td_converter td_dump_converter, td_monitor_converter;

typedef struct td_row_visitor {
    int (*begin_job)(void *context, const td_job *job); /* may be NULL */
    int (*visit)(void *context, td_row *row);
    void *context;
    bool is_quiet; /* the files will be read again, so warnings can wait */
} td_row_visitor;

/* Parses the jobs on worker threads and visits their rows in order. As in msprobe, a file that
 * cannot be read ends the conversion. */
int td_conversion_read(td_conversion *run, const td_jobs *jobs, const td_row_visitor *visitor);

/* Warns about `path`, with the cause that the host's error holds. */
int td_conversion_warn(td_conversion *run, const char *path, td_warning_kind kind);

/* Lists the folder `name` of the data; a file has no names. `path` gets its path and a slash. */
int td_conversion_list(td_conversion *run, const char *name, td_buffer *path, td_folder *folder);

#endif
