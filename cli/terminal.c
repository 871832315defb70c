#include "cli/terminal.h"

enum { DEL = 0x7F, C1_LEAD = 0xC2, LAST_C1 = 0x9F };

typedef enum manner { ONE_LINE, LINES, JSON } manner;

/* Of the control character at the start of valid UTF-8, or 0. Its code is its last byte. */
static size_t control_size(const unsigned char *at) {
    if (at[0] < ' ' || at[0] == DEL) return 1;
    return at[0] == C1_LEAD && at[1] <= LAST_C1 ? 2 : 0;
}

static void print_control(FILE *stream, unsigned char code, manner how) {
    if (how == JSON)
        fprintf(stream, "\\u%04x", code);
    else
        fputc(how == LINES && code == '\n' ? '\n' : '?', stream);
}

static void print_utf8(FILE *stream, td_text text, manner how) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    for (size_t at = 0; at < text.size; at++) {
        size_t size = control_size(bytes + at);
        if (size == 0) {
            fputc(bytes[at], stream);
            continue;
        }
        at += size - 1;
        print_control(stream, bytes[at], how);
    }
}

static void print(FILE *stream, td_text text, manner how) {
    while (text.size > 0) {
        size_t valid = td_text_utf8_prefix(text);
        print_utf8(stream, (td_text){text.data, valid}, how);
        if (valid == text.size) return;
        fputc('?', stream);
        text = td_text_between(text.data + valid + 1, td_text_end(text));
    }
}

void td_print_text(FILE *stream, const char *text) {
    print(stream, td_text_of(text), ONE_LINE);
}

void td_print_lines(td_text text) {
    print(stdout, text, LINES);
}

void td_print_json_text(const char *json) {
    print(stdout, td_text_of(json), JSON);
}
