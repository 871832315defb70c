/* Text to numbers, whatever the host's locale. Each is false unless all of `text` is a number. */
#ifndef TD_NUMBER_H
#define TD_NUMBER_H
#include "loaders/base/text.h"

#include <stdint.h>

/* Ranks, steps and counts stay below this, so that they can be added and are exact as doubles. */
#define TD_INT_LIMIT INT64_C(1000000000000000)

/* As qsort wants it. */
static inline int td_compare_ints(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* Digits alone, below TD_INT_LIMIT. */
bool td_parse_digits(td_text text, int64_t *value);
/* Reads a name such as "step12" or "rank_3". */
bool td_numbered_name(td_text name, const char *prefix, int64_t *number);
/* A whole number of magnitude below TD_INT_LIMIT, however it is written: "-1", "3.0", "1e3". */
bool td_parse_int(td_text text, int64_t *value);
/* A decimal number, correctly rounded, or nan, inf or infinity in any letter case. */
bool td_parse_double(td_text text, double *value);
/* A decimal number times 10 to the `power`, rounded to the nearest integer with no detour through
 * a double: microseconds become nanoseconds with 3. Its magnitude must stay below 2^62. */
bool td_parse_scaled(td_text text, int power, int64_t *value);
/* A number as td_parse_double reads it, or true or false in any letter case, which are 1 and 0. */
bool td_parse_statistic(td_text text, double *value);

#endif
