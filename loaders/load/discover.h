/* Finds the files of a load, and their formats. */
#ifndef TD_DISCOVER_H
#define TD_DISCOVER_H
#include "loaders/records/job.h"
#include "loaders/records/options.h"

/* It starts out zeroed but for its first three fields. */
typedef struct td_discovery {
    const td_options *options;
    const char *database; /* the file being written, which is never opened; or NULL */
    td_error *err;

    td_jobs jobs;       /* in the order in which their rows are best written */
    td_strings ignored; /* files of no known format, and folders that were not entered */
    td_map visited;     /* folders, so that links neither loop nor repeat */
} td_discovery;

/* Searches `path` and the options' further paths. One that has no known file is an error. */
int td_discover(td_discovery *discovery, const char *path);
void td_discovery_free(td_discovery *discovery);

#endif
