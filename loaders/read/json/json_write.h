/* Writes JSON text that every SQLite version accepts. */
#ifndef TD_JSON_WRITE_H
#define TD_JSON_WRITE_H
#include "loaders/base/buffer.h"
#include "loaders/read/json/json_value.h"

/* Appends `text`, which is UTF-8, in quotes. */
void td_json_write_string(td_buffer *out, td_text text);
/* Likewise for any bytes, as a path can be; those that are not UTF-8 become U+FFFD. */
void td_json_write_bytes(td_buffer *out, td_text bytes);
/* Appends `value` without white space. An infinity becomes ±9e999 and NaN the string "NaN". */
void td_json_write_value(td_buffer *out, const td_json_value *value);

/* Begins a member of the object in `out`, and the object itself if `out` is empty. */
void td_json_write_key(td_buffer *out, td_text key);
void td_json_write_int_member(td_buffer *out, const char *key, int64_t value);
/* `value` may be any bytes, as for td_json_write_bytes. */
void td_json_write_string_member(td_buffer *out, const char *key, const char *value);
/* Closes the object that td_json_write_key began; TD_NO_TEXT if it began none. */
td_text td_json_end_object(td_buffer *out);

#endif
