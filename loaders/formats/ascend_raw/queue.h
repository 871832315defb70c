/* Items of one size that are all put in, and then come out in the order of their keys; those with
 * equal keys, in the order they went in. They need not fit in memory. */
#ifndef TD_RAW_QUEUE_H
#define TD_RAW_QUEUE_H
#include "loaders/base/sorter.h"
#include "loaders/formats/ascend_raw/decoder.h"

enum { TD_RAW_LARGEST_ITEM = 288 };

typedef struct td_raw_key {
    uint64_t a, b, c;
} td_raw_key;

typedef struct td_raw_queue {
    td_raw *raw;
    td_sorter sorter;
    size_t item_size;
    uint64_t count;
    bool has_head;
    struct td_raw_entry {
        td_raw_key key;
        uint64_t ordinal;
        char item[TD_RAW_LARGEST_ITEM];
    } head;
} td_raw_queue;

td_raw_queue td_raw_queue_make(td_raw *raw, size_t item_size);
void td_raw_push(td_raw_queue *queue, td_raw_key key, const void *item);
/* The key of the next item, or NULL after the last. */
const td_raw_key *td_raw_peek(td_raw_queue *queue);
/* Copies out the next item, unless `item` is NULL. False after the last. */
bool td_raw_take(td_raw_queue *queue, void *item);
void td_raw_queue_free(td_raw_queue *queue);

int td_raw_key_compare(const td_raw_key *left, const td_raw_key *right);

#endif
