/* Pairs the allocations and releases of Kineto's memory events into blocks, by device and address.
 * The events may come in any order. */
#ifndef TD_BLOCKS_H
#define TD_BLOCKS_H
#include "loaders/profile/event.h"
#include "loaders/profile/notes.h"

td_sorter td_blocks_make(size_t budget, td_error *err);
/* `change` is a TD_MEMORY_CHANGE. */
int td_blocks_add(td_sorter *blocks, const td_event *change);
/* Puts a TD_NOTE_RELEASE for each block that is released. */
int td_blocks_pair(td_sorter *blocks, td_notes *notes);

#endif
