/* data2db's micro-steps in a dump. Each top-level module or optimizer call of construct.json is a
 * root and gets a step of its own, and the calls below each root are numbered afresh. */
#ifndef TD_PLACEMENT_H
#define TD_PLACEMENT_H
#include "loaders/names/mapping.h"

/* Zeroed, it keeps every key as it is, under root 0. */
typedef struct td_placement {
    td_map keys;
    int64_t roots;
    bool has_placed;
    td_renamer renamer;
    td_buffer renumbered;
} td_placement;

/* After TD_CUT the placement is usable, with the keys that were complete. */
int td_placement_read(td_placement *placement, const char *construct_path, td_error *err);
/* Renumbers `*key`, or sets it to TD_NO_TEXT if data2db drops it. Valid until the next call. */
int td_placement_find(td_placement *placement, td_text *key, int64_t *root);
void td_placement_free(td_placement *placement); /* leaves it zeroed */

#endif
