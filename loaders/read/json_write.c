#include "loaders/read/json_write.h"

static void write_escape(td_buffer *out, unsigned char c) {
    static const char hex[] = "0123456789abcdef";
    td_buffer_add_char(out, '\\');
    if (c == '"' || c == '\\') {
        td_buffer_add_char(out, (char)c);
    } else if (c == '\n') {
        td_buffer_add_char(out, 'n');
    } else {
        td_buffer_add_string(out, "u00");
        td_buffer_add_char(out, hex[c >> 4]);
        td_buffer_add_char(out, hex[c & 0xF]);
    }
}

void td_json_write_string(td_buffer *out, td_text text) {
    size_t written = 0;
    td_buffer_add_char(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c >= ' ' && c != '"' && c != '\\') continue;
        td_buffer_add_bytes(out, text.data + written, i - written);
        write_escape(out, c);
        written = i + 1;
    }
    td_buffer_add_bytes(out, text.data + written, text.size - written);
    td_buffer_add_char(out, '"');
}
