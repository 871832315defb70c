/* The input formats. A new one is a td_format and a row in format.c. */
#ifndef TD_FORMAT_H
#define TD_FORMAT_H
#include "loaders/base/folder.h"
#include "loaders/records/task.h"

typedef struct td_candidate {
    td_text path; /* absolute, and less a final ".gz" */
    td_text
        head; /* its first bytes, unpacked, and then a NUL; or TD_NO_TEXT if it was not opened */
} td_candidate;

typedef struct td_format {
    const char *name;
    const char *family; /* the `format` option takes this or the name */
    /* By the name of a file in a folder, or also by the head of one that the user named. */
    bool (*matches)(const td_candidate *file);
    /* Fills in what the path tells. Texts point into `path`; a job has no rank or step at first. */
    int (*locate)(td_text path, const td_options *options, td_job *job);
    /* Runs on a worker thread. */
    int (*load)(td_task *task);
    /* The rest may be NULL, as may `locate`. */

    /* A second look at a file in a folder that no name has matched; a .json has its head. */
    bool (*recognizes)(const td_candidate *file);
    /* Writes the name of the job's file number `file`, from 1, which may lie beside `path`.
     * Returns its format, or NULL after the last. */
    const char *(*name_companion)(td_text path, int file, td_buffer *name);
    /* Whether all that lies below this folder belongs to one job. */
    bool (*owns_folder)(td_text name, const td_folder *listing);
    /* Moves the files of a job from `paths`, where it leaves NULL, to `chosen`. They are all those
     * below a folder that it owns, or else the loose ones in a folder with this `listing`.
     * It may choose further files, whose paths it keeps in `arena`. */
    int (*gather)(td_text folder, const td_folder *listing, td_strings *paths, td_strings *chosen,
                  td_arena *arena);
    /* Whether a file of this folder is one of many that make a job together. The folder stands
     * for them all, in the job and in the table `sources`. */
    bool (*is_of_folder)(const td_folder *listing, td_text name);
} td_format;

extern const td_format td_dump_format, td_debug_format, td_dump_log_format, td_graph_format,
    td_monitor_v1_format, td_monitor_v2_format, td_trend_db_format, td_ascend_format,
    td_trace_format, td_mindspore_format, td_api_check_format, td_api_check_details_format,
    td_free_benchmark_format;

/* The format of `file`, or NULL. With `wanted`, only that format or family is considered, and a
 * file that the user named is taken for it whatever it looks like. */
const td_format *td_format_detect(const td_candidate *file, const char *wanted);
const td_format *td_format_recognize(const td_candidate *file, const char *wanted);
/* The format that makes jobs of whole folders, or NULL if it is not wanted. */
const td_format *td_format_of_folders(const char *wanted);
/* The format whose is_of_folder takes the file `name`, or NULL. */
const td_format *td_format_of_member(const td_folder *listing, td_text name, const char *wanted);
bool td_format_is_profile(const td_format *format);
int td_format_check_name(const char *name, td_error *err);

#endif
