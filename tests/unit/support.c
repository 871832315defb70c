#include "tests/unit/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

bool unit_check(const char *file, unsigned line, bool holds, const char *format, ...) {
    char message[1024] = "";
    va_list arguments;
    va_start(arguments, format);
    if (!holds) (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return CU_assertImplementation(holds, line, message, file, "", CU_FALSE);
}

bool unit_check_int(const char *file, unsigned line, const char *label, int64_t actual,
                    int64_t expected) {
    return unit_check(file, line, actual == expected, "%s: got %lld, expected %lld", label,
                      (long long)actual, (long long)expected);
}

static td_text printable(td_text text) {
    return text.data ? text : td_text_of("(no text)");
}

bool unit_check_text(const char *file, unsigned line, const char *label, td_text actual,
                     td_text expected) {
    bool is_same = td_text_equal(actual, expected) && !actual.data == !expected.data;
    return unit_check(file, line, is_same, "%s: got <%.*s>, expected <%.*s>", label,
                      TD_QUOTE(printable(actual)), TD_QUOTE(printable(expected)));
}

void unit_printf(td_buffer *out, const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (size < 0 || (size_t)size >= sizeof text) abort();
    td_buffer_add_bytes(out, text, (size_t)size);
}

void unit_repeat(td_buffer *out, const char *string, size_t times) {
    td_text text = td_text_of(string);
    while (times-- > 0)
        td_buffer_add(out, text);
}

void unit_gzip(td_buffer *out, td_text text) {
    enum { GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (const Bytef *)text.data, .avail_in = (uInt)text.size};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_HEADER + MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    stream.avail_out = (uInt)deflateBound(&stream, text.size);
    if (!td_buffer_reserve(out, stream.avail_out)) abort();
    stream.next_out = (Bytef *)out->data + out->size;
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END) abort();
    out->size += stream.total_out;
    (void)deflateEnd(&stream);
}

void unit_outcome(td_buffer *out, int rc, const td_error *err) {
    if (rc == SQLITE_OK || rc == SQLITE_DONE)
        unit_printf(out, "end");
    else if (rc == TD_CUT)
        unit_printf(out, "cut at %lld", (long long)err->offset);
    else if (rc == TD_DAMAGED)
        unit_printf(out, "damaged at %lld: %s", (long long)err->offset, err->message);
    else
        unit_printf(out, "error %d: %s", rc, err->message);
}

bool unit_check_reading(const char *file, unsigned line, unit_reader *read, td_text contents,
                        const char *account) {
    char label[128];
    (void)snprintf(label, sizeof label, "%zu bytes <%.*s>", contents.size,
                   (int)(contents.size < 80 ? contents.size : 80), contents.data);
    td_buffer actual = {0};
    read(unit_file(contents), &actual);
    bool is_same = unit_check_text(file, line, label, td_buffer_text(&actual), td_text_of(account));
    td_buffer_free(&actual);
    return is_same;
}
