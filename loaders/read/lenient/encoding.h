/* All that is guessed about a text file's encoding. Only the first bytes are looked at. */
#ifndef TD_ENCODING_H
#define TD_ENCODING_H
#include "loaders/base/text.h"

/* iconv's name for the encoding that a byte-order mark announces, or NULL for UTF-8. */
const char *td_encoding_of(td_text head);
/* The size of the byte-order mark that some editors put before UTF-8, or 0 if there is none. */
size_t td_encoding_utf8_mark_size(td_text head);
/* Whether text that should begin with ASCII, as JSON does, is UTF-16 without a mark. */
bool td_encoding_is_unmarked_utf16(td_text head);

#endif
