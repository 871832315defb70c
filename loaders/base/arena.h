/* Many small allocations that are freed together. An arena starts out zeroed. */
#ifndef TD_ARENA_H
#define TD_ARENA_H
#include "loaders/base/text.h"

typedef struct td_arena {
    struct td_arena_block *blocks;
    char *next;
    size_t left;
    size_t bytes; /* all that it holds, used or not */
} td_arena;

/* Uninitialized, and aligned for pointers and doubles. NULL if memory is out. */
void *td_arena_alloc(td_arena *arena, size_t size);
/* A copy of `text` with a NUL after it. NULL if memory is out. */
char *td_arena_copy(td_arena *arena, td_text text);
/* Points `text` at a copy of itself, unless it is TD_NO_TEXT. False if memory is out. */
bool td_arena_keep(td_arena *arena, td_text *text);
void td_arena_free(td_arena *arena); /* leaves it empty and usable */

#endif
