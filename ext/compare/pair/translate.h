/* The name of an op in the terms that both runs share: the API mapping and the cell mapping. */
#ifndef TD_TRANSLATE_H
#define TD_TRANSLATE_H
#include "ext/compare/options/mappings.h"
#include "loaders/base/buffer.h"

/* It starts out zeroed but for `mappings`, and must see the golden's names before the target's. */
typedef struct td_translator {
    const td_mappings *mappings;
    bool is_target;
    td_map golden_apis;
    td_buffer scratch;
} td_translator;

/* Replaces the contents of `stem` with `key`, translated, less its direction and call number.
 * `rule`, which may be NULL, gets the user's rule for that API, or NULL. */
int td_translate(td_translator *self, td_text key, td_buffer *stem, const td_api_rule **rule);
void td_translator_free(td_translator *translator);

#endif
