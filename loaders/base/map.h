/* A hash map from bytes to a struct of the caller's. It starts out zeroed, copies its keys, and
 * never moves a value. */
#ifndef TD_MAP_H
#define TD_MAP_H
#include "loaders/base/arena.h"

#include <stdint.h>

/* The value follows the node, and the key follows the value. */
typedef struct td_map_node {
    struct td_map_node *next;
    uint32_t key_size, value_size;
} td_map_node;

typedef struct td_map {
    struct td_map_slot *slots;
    size_t capacity, count;
    td_map_node *first, *last;
    td_arena arena; /* callers may allocate from it what lives as long as the values */
} td_map;

/* The bytes of an object without padding, as a key. */
#define TD_KEY(object) ((td_text){(const char *)&(object), sizeof(object)})

/* The value of `key`, or NULL. */
void *td_map_find(const td_map *map, td_text key);
/* The value of `key`, which is added, zeroed, if it is new. NULL if memory is out. */
void *td_map_put(td_map *map, td_text key, size_t value_size);

static inline td_text td_map_key(const void *value) {
    const td_map_node *node = (const td_map_node *)value - 1;
    return (td_text){(const char *)value + node->value_size, node->key_size};
}

/* The values in the order they were added; NULL after the last. */
void *td_map_first(const td_map *map);

static inline void *td_map_next(const void *value) {
    td_map_node *next = ((const td_map_node *)value - 1)->next;
    return next ? next + 1 : NULL;
}

size_t td_map_bytes(const td_map *map);
void td_map_free(td_map *map); /* leaves it empty and usable */

uint64_t td_hash(td_text bytes);

#endif
