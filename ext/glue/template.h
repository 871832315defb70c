/* Text with {names} in it, and text made safe for HTML. */
#ifndef TD_REPORT_TEMPLATE_H
#define TD_REPORT_TEMPLATE_H
#include "loaders/base/buffer.h"

typedef struct td_blank {
    const char *name; /* NULL ends a list */
    td_text value;
} td_blank;

/* Appends `pattern` with each {name} of `blanks` replaced. Other braces stay, and the values are
 * not searched for more. */
void td_fill(td_buffer *out, const char *pattern, const td_blank *blanks);

/* Appends `text` as the content of an element. Bytes that are not UTF-8 become U+FFFD. */
void td_html_add_text(td_buffer *out, td_text text);

#endif
