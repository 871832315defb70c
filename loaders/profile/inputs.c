#include "loaders/profile/inputs.h"

/* `opening` is the key and the bracket after it. It cannot occur within a string, where its quotes
 * would be escaped. The shapes of a list of tensors keep their brackets. */
static td_text flatten(td_text args, td_text opening, td_buffer *room) {
    enum { LIST = 1, INPUT };
    const char *at = args.data ? td_text_find(args, opening) : NULL;
    room->size = 0;
    if (!at) return TD_NO_TEXT;
    int depth = LIST;
    bool is_quoted = false;
    for (at += opening.size; at < td_text_end(args) && depth >= LIST; at++) {
        char c = *at;
        bool is_kept = c != '"';
        if (c == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && c == '[')
            is_kept = ++depth > INPUT;
        else if (!is_quoted && c == ']')
            is_kept = depth-- > INPUT;
        else if (!is_quoted && c == ',' && depth == LIST)
            c = ';';
        if (is_kept) td_buffer_add_char(room, c);
    }
    return room->size > 0 ? td_buffer_text(room) : TD_NO_TEXT;
}

td_text td_input_shapes(td_text args, td_buffer *room) {
    return flatten(args, td_text_of("\"Input Dims\":["), room);
}

td_text td_input_dtypes(td_text args, td_buffer *room) {
    return flatten(args, td_text_of("\"Input type\":["), room);
}
