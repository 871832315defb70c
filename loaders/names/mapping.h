/* The user's renaming of targets: pairs of plain substrings, applied in order. */
#ifndef TD_MAPPING_H
#define TD_MAPPING_H
#include "loaders/base/buffer.h"
#include "loaders/base/map.h"

/* A zeroed mapping changes nothing. */
typedef struct td_mapping {
    td_map pairs; /* old text to new td_text */
} td_mapping;

int td_mapping_add(td_mapping *mapping, td_text old, td_text replacement, td_error *err);
/* Adds the pairs of a file that holds a JSON object of strings. */
int td_mapping_read(td_mapping *mapping, const char *path, td_error *err);
void td_mapping_free(td_mapping *mapping);

/* Buffers in which a name is rewritten. It starts out zeroed. */
typedef struct td_renamer {
    td_buffer result, spare;
} td_renamer;

/* Replaces each `old` in `*name`, which then points into `renamer` if it changed. */
int td_rename(td_renamer *renamer, td_text *name, td_text old, td_text replacement);
int td_mapping_apply(const td_mapping *mapping, td_renamer *renamer, td_text *name);
void td_renamer_free(td_renamer *renamer);

#endif
