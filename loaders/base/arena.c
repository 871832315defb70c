#include "loaders/base/arena.h"

#include "loaders/base/heap.h"

#include <stdlib.h>

enum { ALIGNMENT = 8, SMALLEST_BLOCK = 4 << 10, LARGEST_BLOCK = 64 << 10 };

struct td_arena_block {
    struct td_arena_block *previous;
    _Alignas(ALIGNMENT) char bytes[];
};

static bool add_block(td_arena *arena, size_t needed) {
    size_t size = arena->bytes < LARGEST_BLOCK ? arena->bytes + SMALLEST_BLOCK : LARGEST_BLOCK;
    if (size < needed) size = needed;
    struct td_arena_block *block = td_heap_resize(NULL, sizeof *block + size);
    if (!block) return false;
    block->previous = arena->blocks;
    *arena = (td_arena){block, block->bytes, size, arena->bytes + size};
    return true;
}

void *td_arena_alloc(td_arena *arena, size_t size) {
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if ((!arena->next || size > arena->left) && !add_block(arena, size)) return NULL;
    void *start = arena->next;
    arena->next += size;
    arena->left -= size;
    return start;
}

char *td_arena_copy(td_arena *arena, td_text text) {
    char *copy = td_arena_alloc(arena, text.size + 1);
    if (!copy) return NULL;
    if (text.size > 0) memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

bool td_arena_keep(td_arena *arena, td_text *text) {
    if (!text->data) return true;
    text->data = td_arena_copy(arena, *text);
    return text->data != NULL;
}

void td_arena_free(td_arena *arena) {
    while (arena->blocks) {
        struct td_arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (td_arena){0};
}
