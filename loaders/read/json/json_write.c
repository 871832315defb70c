#include "loaders/read/json/json_write.h"

#include "loaders/read/scan.h"

static void write_escape(td_buffer *out, unsigned char c) {
    static const char hex[] = "0123456789abcdef";
    static const char meanings[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *meaning = memchr(meanings, c, sizeof meanings - 1);
    td_buffer_add_char(out, '\\');
    if (meaning) {
        td_buffer_add_char(out, letters[meaning - meanings]);
    } else {
        td_buffer_add_string(out, "u00");
        td_buffer_add_char(out, hex[c >> 4]);
        td_buffer_add_char(out, hex[c & 0xF]);
    }
}

/* So many bytes at the start of `text` are sure to need no escape. */
static size_t plain_prefix(td_text text) {
    size_t size = 0;
    while (size + TD_SCAN_BLOCK <= text.size && !td_scan_marks(text.data + size, '"', '\\'))
        size += TD_SCAN_BLOCK;
    return size;
}

static void write_characters(td_buffer *out, td_text text) {
    size_t written = 0;
    for (size_t i = plain_prefix(text); i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c >= ' ' && c != '"' && c != '\\') continue;
        td_buffer_add_bytes(out, text.data + written, i - written);
        write_escape(out, c);
        written = i + 1;
    }
    td_buffer_add_bytes(out, text.data + written, text.size - written);
}

void td_json_write_string(td_buffer *out, td_text text) {
    td_buffer_add_char(out, '"');
    write_characters(out, text);
    td_buffer_add_char(out, '"');
}

void td_json_write_key(td_buffer *out, td_text key) {
    if (out->size == 0)
        td_buffer_add_char(out, '{');
    else if (out->data[out->size - 1] != '{')
        td_buffer_add_char(out, ',');
    td_json_write_string(out, key);
    td_buffer_add_char(out, ':');
}

void td_json_write_int_member(td_buffer *out, const char *key, int64_t value) {
    td_json_write_key(out, td_text_of(key));
    td_buffer_add_int(out, value);
}

void td_json_write_bytes(td_buffer *out, td_text bytes) {
    td_buffer_add_char(out, '"');
    for (td_text rest = bytes; rest.size > 0;) {
        size_t sound = td_text_utf8_prefix(rest);
        write_characters(out, (td_text){rest.data, sound});
        if (sound == rest.size) break;
        td_buffer_add_string(out, "\\ufffd");
        rest = td_text_between(rest.data + sound + 1, td_text_end(rest));
    }
    td_buffer_add_char(out, '"');
}

void td_json_write_string_member(td_buffer *out, const char *key, const char *value) {
    td_json_write_key(out, td_text_of(key));
    td_json_write_bytes(out, td_text_of(value));
}

td_text td_json_end_object(td_buffer *out) {
    if (out->size == 0) return TD_NO_TEXT;
    td_buffer_add_char(out, '}');
    return td_buffer_text(out);
}

static td_text standard_spelling(td_text scalar) {
    if (td_is_digit(scalar.data[0])) return scalar;
    if (td_text_is(scalar, "NaN")) return td_text_of("\"NaN\"");
    if (td_text_is(scalar, "Infinity")) return td_text_of("9e999");
    if (td_text_is(scalar, "-Infinity")) return td_text_of("-9e999");
    return scalar;
}

void td_json_write_value(td_buffer *out, const td_json_value *value) {
    bool is_object = value->type == TD_JSON_OBJECT;
    if (value->type == TD_JSON_STRING) {
        td_json_write_string(out, value->text);
    } else if (!is_object && value->type != TD_JSON_ARRAY) {
        td_buffer_add(out, standard_spelling(value->text));
    } else {
        td_buffer_add_char(out, is_object ? '{' : '[');
        TD_JSON_EACH (child, value) {
            if (is_object)
                td_json_write_key(out, child->key);
            else if (child > value + 1)
                td_buffer_add_char(out, ',');
            td_json_write_value(out, child);
        }
        td_buffer_add_char(out, is_object ? '}' : ']');
    }
}
