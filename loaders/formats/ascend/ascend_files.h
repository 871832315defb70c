/* The files that Ascend's profilers export, and which of them to load so that each fact comes from
 * one place. */
#ifndef TD_ASCEND_FILES_H
#define TD_ASCEND_FILES_H
#include "loaders/profile/profile.h"

typedef struct td_ascend_kind {
    const char *stem, *extension;
    bool is_numbered; /* numbers may follow the stem; a time always may */
    unsigned covers;  /* the facts that it holds; none for a file that only describes the rest */
    td_profile_reader *read;
} td_ascend_kind;

/* NULL if the name is none of theirs, or is that of a summary, which trenddb derives itself. */
const td_ascend_kind *td_ascend_kind_of(td_text path);
bool td_ascend_is_database(const td_ascend_kind *kind);

/* Moves the files to load from `paths`, which lie below `root`, to `chosen`, in reading order.
 * Those of raw collections are not among `paths`, and are kept in `arena`. */
int td_ascend_choose(td_text root, td_strings *paths, td_strings *chosen, td_arena *arena);

#endif
