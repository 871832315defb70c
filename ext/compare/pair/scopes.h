/* The layer mapping, which knows an op by its place in the tree of modules: its scope. */
#ifndef TD_SCOPES_H
#define TD_SCOPES_H
#include "loaders/base/buffer.h"
#include "loaders/base/map.h"

/* It starts out zeroed, but for the `rules` of a target: td_mappings.classes. */
typedef struct td_scopes {
    const td_map *rules;
    td_map modules; /* by their paths */
} td_scopes;

/* "layers.0.fc" for the stem "Module.layers.0.fc.Linear". */
td_text td_module_path(td_text stem);

/* Each module must be noted, by its stem, before any scope is translated. */
int td_scopes_note(td_scopes *scopes, td_text stem);
/* Replaces the contents of `result` with the dotted `scope` as the rules translate it. */
int td_scopes_translate(const td_scopes *scopes, td_text scope, td_buffer *result);
void td_scopes_free(td_scopes *scopes);

#endif
