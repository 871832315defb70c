/* Failures. Functions return SQLite's result codes and explain themselves in a td_error.
 * SQLITE_NOMEM needs no explanation, so it may be returned with the message untouched. */
#ifndef TD_ERROR_H
#define TD_ERROR_H
#include "loaders/base/sqlite.h"

#include <stdint.h>

#define TD_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define TD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, as qsort wants it. */
#define TD_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* What is wrong with an input file. These cost the file; any other failure ends the load. */
enum {
    TD_DAMAGED = SQLITE_FORMAT,  /* its bytes are not what its format allows */
    TD_UNREADABLE = SQLITE_PERM, /* the system would not let us read it */
    TD_CUT = SQLITE_EMPTY,       /* it ends early; the records before that point are sound */
};

/* The caller's mistake, such as an unknown option. */
enum { TD_MISUSE = SQLITE_MISMATCH };

enum { TD_NO_OFFSET = -1 };

typedef struct td_error {
    int64_t offset; /* the byte of the input that is at fault, or TD_NO_OFFSET */
    char message[2048];
} td_error;

void td_error_set(td_error *err, int64_t offset, const char *format, ...) TD_PRINTF(3, 4);
/* Puts the file and the offset before a reader's message, which gives only the cause. */
void td_error_name_file(td_error *err, const char *path);

/* Each fills `err` and yields `rc`. They are macros so that static analysis sees the result. */
#define td_fail(err, rc, ...) (td_error_set(err, TD_NO_OFFSET, __VA_ARGS__), (rc))
#define td_fail_at(err, rc, offset, ...) (td_error_set(err, offset, __VA_ARGS__), (rc))

#endif
