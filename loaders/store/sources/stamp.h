/* Recognizing an input file in another place. */
#ifndef TD_STAMP_H
#define TD_STAMP_H
#include "loaders/base/db.h"
#include "loaders/records/job.h"

/* What `sources` knows of a file as it was read. Each may be TD_NO_INT. */
typedef struct td_stamp {
    int64_t bytes, modified_ns, digest;
} td_stamp;

typedef enum td_likeness {
    TD_UNLIKE,
    TD_ALIKE, /* by its digest: it is a copy with another time, or has grown */
    TD_SAME,
} td_likeness;

/* Reads the columns bytes, modified_ns and digest, of which `column` is the first. */
td_stamp td_column_stamp(sqlite3_stmt *row, int column);
/* Archives keep whole seconds only. */
bool td_stamp_has_time(td_stamp stamp, const td_file *file);
td_likeness td_stamp_compare(td_stamp stamp, const td_file *file);
td_likeness td_stamp_compare_path(td_stamp stamp, const char *path);

/* Changes `path` to where its file or folder is now, if that is no longer there but has moved along
 * with the database file `database`. That may be NULL or "". */
int td_stamp_find_file(td_stamp stamp, const char *database, td_buffer *path);

#endif
