/* Assertions that show the case and the values when they fail, and ways to build inputs. */
#ifndef TD_UNIT_SUPPORT_H
#define TD_UNIT_SUPPORT_H
#include "tests/unit/unit.h"

/* The size of the first window of a td_input. */
enum { WINDOW = 96 << 10 };

/* Each yields whether it held, so that a long loop can stop at its first failure. */
#define CHECK(condition, ...) unit_check(__FILE__, __LINE__, condition, __VA_ARGS__)
#define CHECK_INT(label, actual, expected)                                                         \
    unit_check_int(__FILE__, __LINE__, label, (int64_t)(actual), (int64_t)(expected))
/* `expected` is a string, or NULL for TD_NO_TEXT. */
#define CHECK_TEXT(label, actual, expected)                                                        \
    unit_check_text(__FILE__, __LINE__, label, actual, td_text_of(expected))
#define CHECK_BYTES(label, actual, expected)                                                       \
    unit_check_text(__FILE__, __LINE__, label, actual, expected)

bool unit_check(const char *file, unsigned line, bool holds, const char *format, ...)
    TD_PRINTF(4, 5);
bool unit_check_int(const char *file, unsigned line, const char *label, int64_t actual,
                    int64_t expected);
bool unit_check_text(const char *file, unsigned line, const char *label, td_text actual,
                     td_text expected);

/* A random number from 0 to `limit` - 1. */
static inline size_t unit_below(uint64_t *seed, size_t limit) {
    return unit_random(seed) % limit;
}

#define PICK(seed, array) ((array)[unit_below(seed, TD_COUNT(array))])

/* These append to `out`. */
void unit_printf(td_buffer *out, const char *format, ...) TD_PRINTF(2, 3);
void unit_repeat(td_buffer *out, const char *string, size_t times);
void unit_gzip(td_buffer *out, td_text text); /* one member */
/* How a reader ended: "end", "cut at 7", "damaged at 7: <message>" or "error 3: <message>". */
void unit_outcome(td_buffer *out, int rc, const td_error *err);

/* Appends an account of the file at `path` to `out`. */
typedef void unit_reader(const char *path, td_buffer *out);

typedef struct unit_reading {
    const char *contents, *account;
} unit_reading;

/* Checks what `read` makes of a file. */
#define CHECK_READING(read, contents, account)                                                     \
    unit_check_reading(__FILE__, __LINE__, read, contents, account)
#define CHECK_READINGS(read, readings)                                                             \
    for (size_t nth = 0; nth < TD_COUNT(readings); nth++)                                          \
    CHECK_READING(read, td_text_of((readings)[nth].contents), (readings)[nth].account)

bool unit_check_reading(const char *file, unsigned line, unit_reader *read, td_text contents,
                        const char *account);

#endif
