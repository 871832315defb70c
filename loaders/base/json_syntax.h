/* The backslash escapes of JSON strings. */
#ifndef TD_JSON_ESCAPE_H
#define TD_JSON_ESCAPE_H
#include "loaders/base/text.h"

/* Decodes what stood between the quotes into `out`, which needs `escaped.size` bytes. A lone
 * surrogate becomes U+FFFD. Returns NULL, or the place of an invalid escape. */
const char *td_json_unescape(td_text escaped, char *out, size_t *size);
bool td_json_escapes_are_valid(td_text escaped);

#endif
