/* Streaming reader for RFC 4180 CSV in UTF-8. Lines may end in LF, CRLF or CR, and blank ones are
 * skipped. Memory is bounded by the longest record. A reader belongs to one thread. */
#ifndef TD_CSV_H
#define TD_CSV_H
#include "loaders/read/input.h"

typedef struct td_csv {
    td_text *cells; /* valid until the next call */
    size_t count;
    int64_t line, offset; /* where the record begins; lines count from 1 */
    bool lacks_line_end;  /* the file ends with this record's last cell */

    char separator; /* a comma, unless the caller sets another */
    td_input input;
    td_error *err;
    size_t capacity;
    int64_t next_line;
} td_csv;

/* Call td_csv_close whatever the result. */
int td_csv_open(td_csv *csv, const char *path, td_meter *meter, td_error *err);
/* Returns SQLITE_ROW, SQLITE_DONE or an error. */
int td_csv_next(td_csv *csv);
/* Passes over whole lines, up to `place` in the current window. */
void td_csv_skip_to(td_csv *csv, const char *place);
void td_csv_close(td_csv *csv);

/* Fails with TD_DAMAGED at the current record. */
#define td_csv_reject(csv, format, ...)                                                            \
    td_fail_at((csv)->err, TD_DAMAGED, (csv)->offset, "line %lld: " format,                        \
               (long long)(csv)->line, __VA_ARGS__)

#endif
