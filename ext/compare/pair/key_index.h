/* Finds the earliest of a list of digests that equals a given one. */
#ifndef TD_CHAINS_H
#define TD_CHAINS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct td_chains {
    uint64_t *keys; /* for the caller to fill in; 0 is never found */
    int32_t count;
    int32_t *heads, *next;
    size_t mask;
} td_chains;

/* False if memory is out. Call td_chains_free whatever the result. */
bool td_chains_make(td_chains *chains, int32_t count);
void td_chains_link(td_chains *chains); /* once the keys are there */
/* The first index from `least` on that has `key`, or -1. `least` must never fall between calls. */
int32_t td_chains_find(td_chains *chains, uint64_t key, int32_t least);
/* As above, from 0, but no index is found twice. */
int32_t td_chains_take(td_chains *chains, uint64_t key);
void td_chains_free(td_chains *chains);

#endif
