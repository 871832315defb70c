/* stack.json, flat or grouped: the Python stack of each forward call. */
#ifndef TD_STACKS_H
#define TD_STACKS_H
#include "loaders/base/spill_map.h"
#include "loaders/read/input.h"

typedef struct td_stack {
    td_text frames;    /* a JSON array, innermost first; TD_NO_TEXT if there is no stack */
    bool is_recompute; /* it shows a forward that was run again for its backward */
} td_stack;

typedef struct td_stacks {
    td_spill_map numbers; /* key to the number of its stack */
    td_spill_map stacks;  /* that number, in decimal, to the stack */
    int64_t count;
    td_buffer number, frames;
} td_stacks;

td_stacks td_stacks_make(size_t memory, td_error *err);
int td_stacks_read(td_stacks *stacks, const char *path, td_meter *meter, td_error *err);
/* The stack is valid until the next call. */
int td_stacks_find(td_stacks *stacks, td_text key, td_stack *stack);
/* Frees the stack that was found last, if it is huge. */
void td_stacks_drop_latest(td_stacks *stacks);
void td_stacks_free(td_stacks *stacks); /* leaves it empty and usable */

#endif
