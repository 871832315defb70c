#include "loaders/profile/blocks.h"

#include "loaders/base/db.h"
#include "loaders/base/number.h"

typedef struct block_change {
    int64_t rank, device, address;
    int64_t time, index, bytes;
} block_change;

static int compare_places(const block_change *left, const block_change *right) {
    if (left->rank != right->rank) return td_compare_ints(left->rank, right->rank);
    if (left->device != right->device) return td_compare_ints(left->device, right->device);
    return td_compare_ints(left->address, right->address);
}

static int compare_changes(const void *a, const void *b) {
    const block_change *left = a;
    const block_change *right = b;
    int order = compare_places(left, right);
    if (order == 0) order = td_compare_ints(left->time, right->time);
    return order != 0 ? order : td_compare_ints(left->index, right->index);
}

td_sorter td_blocks_make(size_t budget, td_error *err) {
    return td_sorter_make(sizeof(block_change), compare_changes, budget, err);
}

int td_blocks_add(td_sorter *blocks, const td_event *change) {
    return td_sorter_add(blocks, &(block_change){change->rank, change->device, change->link,
                                                 change->start, change->index, change->bytes});
}

/* A block ends with the next change at its address. If that is an allocation, its release was not
 * recorded, as happens on a thread that is not profiled. */
int td_blocks_pair(td_sorter *blocks, td_notes *notes) {
    block_change last = {0};
    block_change next;
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && (rc = td_sorter_next(blocks, &next)) == SQLITE_ROW) {
        rc = SQLITE_OK;
        if (last.bytes > 0 && compare_places(&last, &next) == 0)
            rc = td_notes_put(notes, (td_note_key){TD_NOTE_RELEASE, last.index, 0, 0},
                              (td_note){{next.time}});
        last = next;
    }
    return td_done(rc);
}
