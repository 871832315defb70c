#include "ext/compat/data2db/placement.h"

#include "loaders/base/number.h"
#include "loaders/formats/dump/construct.h"

#include <stdlib.h>

enum { NO_ROOT = -1, DEEPEST_MODULE = 1000 };

typedef struct call {
    td_text parent;
    int64_t own_root; /* its number if it is a root */
    int64_t root;     /* the root above it */
    td_text digits;   /* its call number, within its key; or TD_NO_TEXT */
    int64_t number;
} call;

static bool is_root(td_text key, td_link link) {
    if (link.parent.data || td_text_has(key, ".backward")) return false;
    return td_text_starts_with(key, "Module") || td_text_starts_with(key, "Cell") ||
           td_text_starts_with(key, "optimizer");
}

static int add_call(void *context, td_text key, td_link link) {
    td_placement *placement = context;
    call *added = td_map_put(&placement->keys, key, sizeof *added);
    if (!added || !td_arena_keep(&placement->keys.arena, &link.parent)) return SQLITE_NOMEM;
    *added = (call){.parent = link.parent, .own_root = NO_ROOT, .root = NO_ROOT};
    if (is_root(key, link)) added->own_root = placement->roots++;

    td_text rest = td_map_key(added);
    for (int tries = 0; tries < 2 && !added->digits.data; tries++) {
        td_text part = td_text_take_last(&rest, '.');
        if (td_parse_digits(part, &added->number)) added->digits = part;
    }
    return SQLITE_OK;
}

/* A backward or a gradient goes where its forward does. */
static int find_root(td_placement *placement, call *start) {
    td_text forward = td_text_of(".forward");
    td_text key = td_map_key(start);
    for (int depth = 0; key.data && depth < DEEPEST_MODULE; depth++) {
        int rc = td_rename(&placement->renamer, &key, td_text_of(".backward"), forward);
        if (rc == SQLITE_OK)
            rc = td_rename(&placement->renamer, &key, td_text_of(".parameters_grad"), forward);
        const call *above = rc == SQLITE_OK ? td_map_find(&placement->keys, key) : NULL;
        if (!above) return rc;
        start->root = above->own_root;
        key = above->parent;
    }
    return SQLITE_OK;
}

static void write_key(td_buffer *out, const call *placed, int64_t number) {
    td_text key = td_map_key(placed);
    td_buffer_add(out, td_text_between(key.data, placed->digits.data));
    td_buffer_add_int(out, number);
    td_buffer_add(out, td_text_between(td_text_end(placed->digits), td_text_end(key)));
}

static int compare_numbers(const void *a, const void *b) {
    return td_compare_ints((*(call *const *)a)->number, (*(call *const *)b)->number);
}

/* Taken in the order of their numbers, the calls of each name under each root count up from 0. */
static int renumber(td_placement *placement, call **calls, size_t count) {
    td_map counters = {0};
    td_buffer *group = &placement->renumbered;
    int rc = SQLITE_OK;
    qsort(calls, count, sizeof(call *), compare_numbers);
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++) {
        group->size = 0;
        write_key(group, calls[i], calls[i]->root);
        int64_t *counter = td_map_put(&counters, td_buffer_text(group), sizeof *counter);
        if (counter) calls[i]->number = (*counter)++;
        rc = counter ? td_buffer_status(group) : SQLITE_NOMEM;
    }
    td_map_free(&counters);
    return rc;
}

static int place_all(td_placement *placement) {
    call **numbered = calloc(placement->keys.count + 1, sizeof(call *));
    size_t count = 0;
    int rc = numbered ? SQLITE_OK : SQLITE_NOMEM;
    for (call *next = td_map_first(&placement->keys); next && rc == SQLITE_OK;
         next = td_map_next(next)) {
        rc = find_root(placement, next);
        placement->has_placed |= next->root != NO_ROOT;
        if (next->root != NO_ROOT && next->digits.data) numbered[count++] = next;
    }
    if (rc == SQLITE_OK) rc = renumber(placement, numbered, count);
    free(numbered);
    return rc;
}

int td_placement_read(td_placement *placement, const char *construct_path, td_error *err) {
    bool is_megatron;
    int outcome = td_construct_scan(construct_path, NULL, add_call, placement, &is_megatron, err);
    int rc = outcome == SQLITE_OK || outcome == TD_CUT ? place_all(placement) : outcome;
    return rc == SQLITE_OK ? outcome : rc;
}

int td_placement_find(td_placement *placement, td_text *key, int64_t *root) {
    *root = 0;
    if (!placement->has_placed) return SQLITE_OK;
    const call *placed = td_map_find(&placement->keys, *key);
    if (!placed || placed->root == NO_ROOT) {
        *key = TD_NO_TEXT;
        return SQLITE_OK;
    }
    *root = placed->root;
    if (!placed->digits.data) return SQLITE_OK;
    placement->renumbered.size = 0;
    write_key(&placement->renumbered, placed, placed->number);
    *key = td_buffer_text(&placement->renumbered);
    return td_buffer_status(&placement->renumbered);
}

void td_placement_free(td_placement *placement) {
    td_map_free(&placement->keys);
    td_renamer_free(&placement->renamer);
    td_buffer_free(&placement->renumbered);
    *placement = (td_placement){0};
}
