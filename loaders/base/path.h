/* Paths, and the failures of calls on them. */
#ifndef TD_PATH_H
#define TD_PATH_H
#include "loaders/base/buffer.h"

/* A name in `path`, counted from its end: 0 is the last, 1 its folder's. "" if there is none. */
td_text td_path_name(td_text path, int levels_up);
/* `path` without its last name. */
td_text td_path_folder(td_text path);
/* A file that has been packed keeps its meaning, so names are judged without .gz or .zst. */
td_text td_path_unpacked(td_text path);
/* Whether `path` is below `folder`, going by their names. The root is "". */
bool td_path_lies_in(td_text path, td_text folder);
/* Numbers get leading zeros, so that job-10.out follows job-9.out. */
void td_path_write_sortable(td_text text, td_buffer *out);
bool td_path_same_file(const char *a, const char *b);
/* Makes the folder and those above it, where they are missing. */
int td_path_make_folders(const char *path, td_error *err);

/* Creates a file in $TMPDIR or /tmp. Free `*path` with sqlite3_free whatever the result. */
int td_path_make_temporary(char **path, int *descriptor, td_error *err);

/* Fails with "<what>: <the text of errno>". */
int td_fail_errno(td_error *err, int rc, const char *what);

#endif
