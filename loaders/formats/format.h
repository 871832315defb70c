/* An input format: how its files are found, and how they are loaded. format_list.c lists them. */
#ifndef TD_FORMAT_H
#define TD_FORMAT_H
#include "loaders/base/folder.h"
#include "loaders/records/task.h"

/* A file whose format is to be decided. */
typedef struct td_candidate {
    td_text path; /* absolute, without a final ".gz" */
    td_text head; /* its first bytes, unpacked, then a NUL; TD_NO_TEXT if it was not opened */
    /* For a format that reads further to judge it; both are NULL where none may. */
    const char *stored_path; /* as it is on disk */
    int *rc;                 /* set to SQLITE_NOMEM if that was why it could not tell */
} td_candidate;

/* The search offers the files of a folder to the formats in this order, and each step sees only
 * what the steps before it left: `owns_folder`, `matches`, `gather`, `is_of_folder`, `recognizes`.
 * A format needs `name`, `family`, `matches` and `load`. All other members may be NULL. */
typedef struct td_format {
    const char *name;
    const char *family; /* the `format` option takes this or the name */

    /* Judges a file in a folder by its name, and a file that the user named by its head too. */
    bool (*matches)(const td_candidate *file);
    /* Fills in what the path says, such as the rank and step. Texts point into `path`. */
    int (*locate)(td_text path, const td_options *options, td_job *job);
    /* Runs on a worker thread. */
    int (*load)(td_task *task);

    /* Files that may have any name. */

    /* Judges a file in a folder that no format has taken. It has a head if `needs_head` says so. */
    bool (*recognizes)(const td_candidate *file);
    /* Whether the file is worth opening for `recognizes`. */
    bool (*needs_head)(td_text path);
    /* Whether the name is one of this format's, even if it leaves the file out, for instance as
     * an older export. No other format may then recognize the file. */
    bool (*reserves_name)(td_text path);

    /* Its files lie about in many runs. Beside other data they are optional: see td_job. */
    bool is_addition;

    /* Jobs of several files. */

    /* Writes the name of the job's file number `file`, from 1, which may lie beside `path`.
     * Returns its format, or NULL after the last. */
    const char *(*name_companion)(td_text path, int file, td_buffer *name);
    /* Whether everything below this folder belongs to one job. It needs `gather`. */
    bool (*owns_folder)(td_text name, const td_folder *listing);
    /* Moves the files of one job from `paths`, where it leaves NULL, to `chosen`. For a folder that
     * it owns, `listing` is NULL and `paths` has every file below it; for any other, `paths` has
     * the files left in that folder. It may choose further files, whose paths it keeps in `arena`.
     */
    int (*gather)(td_text folder, const td_folder *listing, td_strings *paths, td_strings *chosen,
                  td_arena *arena);
    /* Whether a file is one of so many that the job, and the table `sources`, list only their
     * folder. */
    bool (*is_of_folder)(const td_folder *listing, td_text name);

    /* The layout of folders. These apply whatever the `format` option says. */

    /* Folders that are never entered, since they may hold a million files that are not read. The
     * first list applies anywhere, the second below a folder that it owns. Each ends with NULL. */
    const char *const *skipped_folders, *const *skipped_owned_folders;
    /* Whether `locate` reads a rank or a step from this name. If it is a symbolic link, the name is
     * then kept in the path. */
    bool (*is_place_name)(td_text name);
    /* Completes the jobs of a whole load, where one job's rank or step depends on others. */
    int (*finish_search)(td_jobs *jobs);
} td_format;

/* The formats to search for, in order of precedence, and then NULL. */
typedef const td_format *const *td_format_list;

/* `wanted` is the `format` option: a name, a family, or NULL for any. */
bool td_format_is_wanted(const td_format *format, const char *wanted);
bool td_format_is_profile(const td_format *format);

/* The first wanted format that matches `file`, or NULL. If `wanted` is given, a file that the user
 * named is taken for that format whatever it looks like. */
const td_format *td_format_detect(td_format_list formats, const td_candidate *file,
                                  const char *wanted);
/* Fails with TD_MISUSE, and lists the choices, unless `wanted` chooses a format. */
int td_format_check_wanted(td_format_list formats, const char *wanted, td_error *err);

#endif
