#include "loaders/base/map.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

typedef td_map_node node;

typedef struct td_map_slot {
    uint64_t hash;
    node *node;
} slot;

static uint64_t fold(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)(a ^ 0x9E3779B97F4A7C15U) * (b ^ 0xD1B54A32D192ED03U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t td_hash(td_text bytes) {
    uint64_t hash = bytes.size;
    uint64_t words[2] = {0, 0};
    if (bytes.size >= sizeof words) {
        const char *last = td_text_end(bytes) - sizeof words;
        for (const char *at = bytes.data; at < last; at += sizeof words) {
            memcpy(words, at, sizeof words);
            hash = fold(words[0], words[1] + hash);
        }
        memcpy(words, last, sizeof words);
    } else if (bytes.size > 0) {
        memcpy(words, bytes.data, bytes.size);
    }
    return fold(fold(words[0], words[1] + hash), bytes.size);
}

static void *value_of(node *entry) {
    return entry ? entry + 1 : NULL;
}

/* The slot that holds `key`, or else the free one where it belongs. */
static slot *probe(const td_map *map, td_text key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        slot *candidate = &map->slots[at & (map->capacity - 1)];
        if (!candidate->node) return candidate;
        if (candidate->hash == hash && td_text_equal(td_map_key(candidate->node + 1), key))
            return candidate;
    }
}

static bool grow(td_map *map) {
    size_t capacity = map->capacity ? map->capacity * 4 : FIRST_CAPACITY;
    slot *slots = calloc(capacity, sizeof *slots);
    if (!slots) return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (!map->slots[i].node) continue;
        size_t at = map->slots[i].hash;
        while (slots[at & (capacity - 1)].node)
            at++;
        slots[at & (capacity - 1)] = map->slots[i];
    }
    free(map->slots);
    map->slots = slots;
    map->capacity = capacity;
    return true;
}

void *td_map_find(const td_map *map, td_text key) {
    return map->count ? value_of(probe(map, key, td_hash(key))->node) : NULL;
}

void *td_map_put(td_map *map, td_text key, size_t value_size) {
    if (key.size > UINT32_MAX || (map->count >= map->capacity / 2 && !grow(map))) return NULL;
    uint64_t hash = td_hash(key);
    slot *place = probe(map, key, hash);
    if (place->node) return value_of(place->node);

    node *entry = td_arena_alloc(&map->arena, sizeof *entry + value_size + key.size);
    if (!entry) return NULL;
    *entry = (node){NULL, (uint32_t)key.size, (uint32_t)value_size};
    char *value = value_of(entry);
    memset(value, 0, value_size);
    if (key.size > 0) memcpy(value + value_size, key.data, key.size);

    *place = (slot){hash, entry};
    *(map->last ? &map->last->next : &map->first) = entry;
    map->last = entry;
    map->count++;
    return value;
}

void *td_map_first(const td_map *map) {
    return value_of(map->first);
}

size_t td_map_bytes(const td_map *map) {
    return map->capacity * sizeof *map->slots + map->arena.bytes;
}

void td_map_free(td_map *map) {
    free(map->slots);
    td_arena_free(&map->arena);
    *map = (td_map){0};
}
