/* trend_msprof: msprof's commands. Each loads a collection into a database of its own, and runs
 * queries from ext/compat/msprof/queries/ on that. */
#ifndef TD_MSPROF_H
#define TD_MSPROF_H
#include "ext/glue/command.h"
#include "loaders/base/settings.h"
#include "loaders/base/staged_file.h"
#include "loaders/store/sources/summary.h"

/* The numbers are TD_NO_INT unless they were given. */
typedef struct td_msprof_options {
    bool cluster, clear;
    int64_t id, data_type, model_id, iteration_id, iteration_count;
    const char *format, *reports, *rule, *type;
} td_msprof_options;

/* A database that is built under a temporary name. It starts out zeroed. */
typedef struct td_new_database {
    td_staged_file staged;
    int64_t rows;
} td_new_database;

enum { TD_CLUSTER_FILES = 2 };

/* One call, over all its collections. */
typedef struct td_msprof {
    td_call *call;
    td_msprof_options options;
    const char *root; /* the folder that was named, absolute */
    char time[sizeof "YYYYMMDDhhmmss"];
    td_arena arena;

    td_buffer files, rows; /* the elements of the result's lists */
    td_summary summary;
    td_strings switched_off; /* by the file of `reports` */
    td_new_database cluster[TD_CLUSTER_FILES];
} td_msprof;

/* As sqlite3_mprintf, but the string lasts as long as the run. NULL if memory is out. */
const char *td_msprof_format(td_msprof *run, const char *format, ...);

#endif
