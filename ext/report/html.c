#include "ext/report/html.h"

static void add_character(td_buffer *out, char c) {
    if (c == '<')
        td_buffer_add_string(out, "&lt;");
    else if (c == '>')
        td_buffer_add_string(out, "&gt;");
    else if (c == '&')
        td_buffer_add_string(out, "&amp;");
    else
        td_buffer_add_char(out, c);
}

void td_html_add_text(td_buffer *out, td_text text) {
    while (text.size > 0) {
        size_t sound = td_text_utf8_prefix(text);
        for (size_t i = 0; i < sound; i++)
            add_character(out, text.data[i]);
        if (sound == text.size) break;
        td_buffer_add_string(out, "&#xfffd;");
        text = td_text_between(text.data + sound + 1, td_text_end(text));
    }
}
