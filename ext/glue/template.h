/* Text with {names} in it. */
#ifndef TD_TEMPLATE_H
#define TD_TEMPLATE_H
#include "loaders/base/buffer.h"

typedef struct td_blank {
    const char *name; /* NULL ends a list */
    td_text value;
} td_blank;

/* Appends `pattern` with each {name} of `blanks` replaced. Other braces stay, and the values are
 * not searched for more. */
void td_fill(td_buffer *out, const char *pattern, const td_blank *blanks);

#endif
