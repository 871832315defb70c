#include "ext/compare/pair/key_index.h"

#include <stdlib.h>
#include <string.h>

bool td_chains_make(td_chains *chains, int32_t count) {
    size_t buckets = 1;
    while (buckets <= (size_t)count)
        buckets *= 2;
    *chains = (td_chains){
        .keys = calloc((size_t)count + 1, sizeof *chains->keys),
        .count = count,
        .heads = calloc(buckets, sizeof *chains->heads),
        .next = calloc((size_t)count + 1, sizeof *chains->next),
        .mask = buckets - 1,
    };
    return chains->keys && chains->heads && chains->next;
}

void td_chains_link(td_chains *chains) {
    memset(chains->heads, -1, (chains->mask + 1) * sizeof *chains->heads);
    for (int32_t i = chains->count - 1; i >= 0; i--) {
        if (!chains->keys[i]) continue;
        int32_t *head = &chains->heads[chains->keys[i] & chains->mask];
        chains->next[i] = *head;
        *head = i;
    }
}

static int32_t *link_to(td_chains *chains, uint64_t key, int32_t least) {
    int32_t *link = &chains->heads[key & chains->mask];
    while (*link >= 0 && *link < least)
        *link = chains->next[*link];
    while (*link >= 0 && chains->keys[*link] != key)
        link = &chains->next[*link];
    return link;
}

int32_t td_chains_find(td_chains *chains, uint64_t key, int32_t least) {
    return key ? *link_to(chains, key, least) : -1;
}

int32_t td_chains_take(td_chains *chains, uint64_t key) {
    if (!key) return -1;
    int32_t *link = link_to(chains, key, 0);
    int32_t found = *link;
    if (found >= 0) *link = chains->next[found];
    return found;
}

void td_chains_free(td_chains *chains) {
    free(chains->keys);
    free(chains->heads);
    free(chains->next);
}
