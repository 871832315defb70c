/* The tags of a target name, by which the Trend Analyzer filters. docs/sql.md has the rules. */
#ifndef TD_TAGS_H
#define TD_TAGS_H
#include "loaders/base/buffer.h"

typedef enum td_tag_rule { TD_RULE_DUMP, TD_RULE_DATA2DB, TD_RULE_MONITOR } td_tag_rule;

typedef struct td_tag {
    td_text name;
    const char *category;
} td_tag;

/* It starts out zeroed, and can be used again. */
typedef struct td_tags {
    td_tag *items; /* each once, sorted by name and category */
    size_t count, capacity;
    td_buffer path;
    bool failed;
} td_tags;

/* The tags point into `key` and into `tags`. */
int td_tags_parse(td_tags *tags, td_text key, td_tag_rule rule);
void td_tags_free(td_tags *tags);

/* The outermost numbered block in a module's key or a parameter's name, such as "layers.3", as
 * part of `name`; TD_NO_TEXT if there is none. */
td_text td_layer_of(td_text name);

/* Whether `part` is the word that begins the key of a module, as opposed to that of an API call. */
bool td_is_module_word(td_text part);

#endif
