/* A map from text to a tuple that stays within a memory budget: what does not fit goes to a
 * private temporary database. It belongs to one thread. */
#ifndef TD_SPILL_MAP_H
#define TD_SPILL_MAP_H
#include "loaders/base/db.h"

typedef struct td_spill_map {
    size_t budget;
    td_map memory;
    const td_text *latest; /* the entry of `memory` that was found last */
    td_db disk;
    td_buffer packed;
} td_spill_map;

static inline td_spill_map td_spill_map_make(size_t budget, td_error *err) {
    return (td_spill_map){.budget = budget, .disk.err = err};
}

/* Sets or replaces the value of `key`. */
int td_spill_map_put(td_spill_map *map, td_text key, td_tuple value);
/* SQLITE_ROW, with `count` fields that are valid until the next call on `map`, or SQLITE_DONE.
 * `key` may be one of those of the call before. */
int td_spill_map_get(td_spill_map *map, td_text key, td_field *fields, size_t count);
void td_spill_map_free(td_spill_map *map); /* leaves it empty and usable */

#endif
