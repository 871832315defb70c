/* A selection of ranks or steps, written like "0-7,16" or "100-". Zeroed, it selects all. */
#ifndef TD_RANGES_H
#define TD_RANGES_H
#include "loaders/base/buffer.h"

typedef struct td_range {
    int64_t first, last;
} td_range;

typedef struct td_ranges {
    td_range *items; /* ascending, and apart from each other */
    size_t count, capacity;
} td_ranges;

/* Adds what `text` names. TD_MISUSE, with no message, if it is no such list. */
int td_ranges_parse(td_ranges *ranges, td_text text);
/* The same, but a range may begin with a negative number, as in "-1-3". */
int td_ranges_parse_signed(td_ranges *ranges, td_text text);
/* Makes `ranges` select what either does. */
int td_ranges_add(td_ranges *ranges, const td_ranges *more);
bool td_ranges_contain(const td_ranges *ranges, int64_t value);
bool td_ranges_cover(const td_ranges *outer, const td_ranges *inner);
/* Appends the text that parses to `ranges`: nothing if they select all. */
void td_ranges_write(const td_ranges *ranges, td_buffer *out);
void td_ranges_free(td_ranges *ranges);

#endif
