/* Finds the earliest of a list of digests that equals a given one. */
#ifndef TD_KEY_INDEX_H
#define TD_KEY_INDEX_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct td_key_index {
    uint64_t *keys; /* for the caller to fill in; 0 is never found */
    int32_t count;
    int32_t *heads, *next;
    size_t mask;
} td_key_index;

/* False if memory is out. Call td_key_index_free whatever the result. */
bool td_key_index_make(td_key_index *index, int32_t count);
void td_key_index_build(td_key_index *index); /* once the keys are there */
/* The first index from `least` on that has `key`, or -1. `least` must never fall between calls. */
int32_t td_key_index_find(td_key_index *index, uint64_t key, int32_t least);
/* As above, from 0, but no index is found twice. */
int32_t td_key_index_take(td_key_index *index, uint64_t key);
void td_key_index_free(td_key_index *index);

#endif
