/* Walks one path, and makes a job of each file or folder that a format takes. */
#ifndef TD_SEARCH_H
#define TD_SEARCH_H
#include "loaders/formats/format.h"

/* The caller sets the first four fields and zeroes the rest. */
typedef struct td_discovery {
    td_format_list formats;
    const td_options *options;
    const char *database; /* the file being written, which is never opened; or NULL */
    td_error *err;

    td_jobs jobs;
    td_strings ignored; /* files of no known format, and folders that were not entered */
    td_map visited;     /* folders, so that symbolic links neither loop nor repeat */
} td_discovery;

/* Adds the jobs below `path`, which is number `argument` of those given, and lists the other files
 * as ignored. A path without any known file is an error. */
int td_search(td_discovery *discovery, const char *path, int argument);
/* Opens a zeroed `input`. A file that cannot be read gets no data, which is no error: it may be of
 * no interest at all. */
int td_search_open_head(td_input *input, const char *path);
void td_discovery_free(td_discovery *discovery);

#endif
