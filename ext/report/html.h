/* Text made safe for HTML. */
#ifndef TD_REPORT_HTML_H
#define TD_REPORT_HTML_H
#include "loaders/base/buffer.h"

/* Appends `text` as the content of an element. Bytes that are not UTF-8 become U+FFFD. */
void td_html_add_text(td_buffer *out, td_text text);

#endif
