/* Takes one line of a log apart. */
#ifndef TD_LOG_LINE_H
#define TD_LOG_LINE_H
#include "loaders/base/tuple.h"
#include "loaders/formats/curves/dialects.h"

typedef struct td_log_line {
    const td_dialect *dialect;
    td_text before;       /* the launcher's and the logger's prefixes */
    td_text fields;       /* those that have not been taken */
    td_text after;        /* may hold another line, if two processes printed at once */
    int64_t step, total;  /* each may be TD_NO_INT */
    const char *file_end; /* where the file may have cut a number short, or NULL */
} td_log_line;

/* `line` without its ANSI sequences, in `room` if it has any. */
td_text td_log_clean(td_text line, td_buffer *room);
/* False unless the clean `text` is of some dialect. */
bool td_log_match(td_text text, td_log_line *line);
/* Takes the next field that has a number. False after the last. */
bool td_log_next_field(td_log_line *line, td_text *name, double *value);

/* A number that stands for the process that printed it, as far as the prefixes tell. */
int64_t td_log_process(const td_log_line *line);
/* Its date and time to the second, or TD_NO_TEXT. */
td_text td_log_time(const td_log_line *line);

#endif
