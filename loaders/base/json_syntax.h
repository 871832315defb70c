/* The parts of JSON's syntax that the parser and the repair of damaged records both need. */
#ifndef TD_JSON_SYNTAX_H
#define TD_JSON_SYNTAX_H
#include "loaders/base/text.h"

enum { TD_JSON_DEEPEST = 1000 }; /* levels of nesting in one record */

/* Decodes what stood between the quotes into `out`, which needs `escaped.size` bytes. A lone
 * surrogate becomes U+FFFD. Returns NULL, or the place of an invalid escape. */
const char *td_json_unescape(td_text escaped, char *out, size_t *size);
bool td_json_escapes_are_valid(td_text escaped);

/* A `*` at the end of `pattern` stands for any text. */
bool td_json_key_matches(td_text key, const char *pattern);

#endif
