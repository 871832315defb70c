#include "ext/compare/pair/key_index.h"

#include <stdlib.h>
#include <string.h>

bool td_key_index_make(td_key_index *index, int32_t count) {
    size_t buckets = 1;
    while (buckets <= (size_t)count)
        buckets *= 2;
    *index = (td_key_index){
        .keys = calloc((size_t)count + 1, sizeof *index->keys),
        .count = count,
        .heads = calloc(buckets, sizeof *index->heads),
        .next = calloc((size_t)count + 1, sizeof *index->next),
        .mask = buckets - 1,
    };
    return index->keys && index->heads && index->next;
}

void td_key_index_build(td_key_index *index) {
    memset(index->heads, -1, (index->mask + 1) * sizeof *index->heads);
    for (int32_t i = index->count - 1; i >= 0; i--) {
        if (!index->keys[i]) continue;
        int32_t *head = &index->heads[index->keys[i] & index->mask];
        index->next[i] = *head;
        *head = i;
    }
}

static int32_t *link_to(td_key_index *index, uint64_t key, int32_t least) {
    int32_t *link = &index->heads[key & index->mask];
    while (*link >= 0 && *link < least)
        *link = index->next[*link];
    while (*link >= 0 && index->keys[*link] != key)
        link = &index->next[*link];
    return link;
}

int32_t td_key_index_find(td_key_index *index, uint64_t key, int32_t least) {
    return key ? *link_to(index, key, least) : -1;
}

int32_t td_key_index_take(td_key_index *index, uint64_t key) {
    if (!key) return -1;
    int32_t *link = link_to(index, key, 0);
    int32_t found = *link;
    if (found >= 0) *link = index->next[found];
    return found;
}

void td_key_index_free(td_key_index *index) {
    free(index->keys);
    free(index->heads);
    free(index->next);
}
