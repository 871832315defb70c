#include "ext/glue/template.h"

/* Takes "name}" off the start of `rest`, if that names a blank. */
static const td_blank *take_blank(td_text *rest, const td_blank *blanks) {
    for (const td_blank *blank = blanks; blank->name; blank++) {
        td_text after = *rest;
        if (td_text_cut_prefix(&after, blank->name) && td_text_cut_prefix(&after, "}")) {
            *rest = after;
            return blank;
        }
    }
    return NULL;
}

void td_fill(td_buffer *out, const char *pattern, const td_blank *blanks) {
    td_text rest = td_text_of(pattern);
    td_buffer_add(out, td_text_take_first(&rest, '{'));
    while (rest.data) {
        const td_blank *blank = take_blank(&rest, blanks);
        td_buffer_add(out, blank ? blank->value : td_text_of("{"));
        td_buffer_add(out, td_text_take_first(&rest, '{'));
    }
}
