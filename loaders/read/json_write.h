/* Writes JSON text that every SQLite version accepts. */
#ifndef TD_JSON_WRITE_H
#define TD_JSON_WRITE_H
#include "loaders/base/buffer.h"

/* Appends `text`, which is UTF-8, in quotes. */
void td_json_write_string(td_buffer *out, td_text text);

#endif
