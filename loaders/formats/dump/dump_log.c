/* dump_error_info.log: what msprobe failed to dump. It becomes one warning. */
#include "loaders/base/path.h"
#include "loaders/formats/dump/dump_layout.h"

enum { LONGEST_EXCERPT = 600 };

static bool matches(const td_candidate *file) {
    return td_text_is(td_path_name(file->path, 0), "dump_error_info.log");
}

/* The start of `log`, on one line. */
static void write_excerpt(td_buffer *excerpt, td_text log) {
    while (log.data && excerpt->size < LONGEST_EXCERPT) {
        td_text line = td_text_take_first(&log, '\n');
        td_text_cut_suffix(&line, "\r");
        line = td_text_trim(line);
        if (line.size > 0 && excerpt->size > 0) td_buffer_add_string(excerpt, " | ");
        td_buffer_add(excerpt, line);
    }
    if (excerpt->size <= LONGEST_EXCERPT && log.size == 0) return;
    if (excerpt->size > LONGEST_EXCERPT) excerpt->size = LONGEST_EXCERPT;
    td_buffer_add_string(excerpt, "...");
}

static int load(td_task *task) {
    td_input input;
    td_buffer excerpt = {0};
    int rc = td_input_open(&input, td_job_path(task->job), task->meter, task->err);
    if (rc == SQLITE_OK) {
        write_excerpt(&excerpt, td_input_window(&input));
        rc = td_buffer_string(&excerpt)
                 ? td_task_warn(task, TD_WARN_DUMP_ERROR, TD_NO_OFFSET,
                                "msprobe logged errors, so this dump may lack data: %s",
                                excerpt.data)
                 : SQLITE_NOMEM;
    }
    td_buffer_free(&excerpt);
    td_input_close(&input);
    return rc;
}

const td_format td_dump_log_format = {.name = "dump-log",
                                      .family = "dump",
                                      .matches = matches,
                                      .locate = td_dump_locate,
                                      .load = load};
