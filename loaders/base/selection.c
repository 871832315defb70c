#include "loaders/base/selection.h"

#include <stdlib.h>

/* No list of ranks or steps can tell negative numbers apart, so this one stands for them all. */
enum { NEGATIVE = -1 };

static td_range everything = {NEGATIVE, INT64_MAX};

/* `ranges` with a range of their own if they select all. */
static td_ranges spelled_out(const td_ranges *ranges) {
    return ranges->count > 0 ? *ranges : (td_ranges){&everything, .count = 1};
}

bool td_grid_contains(const td_grid *grid, int64_t rank, int64_t step) {
    return td_ranges_contain(&grid->ranks, rank < 0 ? NEGATIVE : rank) &&
           td_ranges_contain(&grid->steps, step < 0 ? NEGATIVE : step);
}

void td_grid_free(td_grid *grid) {
    td_ranges_free(&grid->ranks);
    td_ranges_free(&grid->steps);
}

/* The grids that make up the selection. There is at least one. */
static const td_grid *grids_begin(const td_selection *selection) {
    return selection->count > 0 ? selection->grids : &selection->bounds;
}

static const td_grid *grids_end(const td_selection *selection) {
    return grids_begin(selection) + (selection->count > 0 ? selection->count : 1);
}

bool td_selection_contains(const td_selection *selection, int64_t rank, int64_t step) {
    for (const td_grid *grid = grids_begin(selection); grid < grids_end(selection); grid++)
        if (td_grid_contains(grid, rank, step)) return true;
    return false;
}

/* Covering */

/* How far on from `number` the answer of td_ranges_contain stays the same, up to `limit`. */
static int64_t last_alike(const td_ranges *ranges, int64_t number, int64_t limit) {
    for (size_t i = 0; i < ranges->count; i++) {
        const td_range *range = &ranges->items[i];
        if (range->last < number) continue;
        int64_t last = range->first > number ? range->first - 1 : range->last;
        return last < limit ? last : limit;
    }
    return limit;
}

static bool covers_steps(const td_selection *outer, int64_t rank, td_range steps) {
    for (int64_t step = steps.first; td_selection_contains(outer, rank, step); step++) {
        int64_t last = steps.last;
        for (const td_grid *grid = grids_begin(outer); grid < grids_end(outer); grid++)
            last = last_alike(&grid->steps, step, last);
        if (last == steps.last) return true;
        step = last;
    }
    return false;
}

static bool covers_ranks(const td_selection *outer, td_range ranks, td_ranges steps) {
    for (int64_t rank = ranks.first;; rank++) {
        for (size_t i = 0; i < steps.count; i++)
            if (!covers_steps(outer, rank, steps.items[i])) return false;
        int64_t last = ranks.last;
        for (const td_grid *grid = grids_begin(outer); grid < grids_end(outer); grid++)
            last = last_alike(&grid->ranks, rank, last);
        if (last == ranks.last) return true;
        rank = last;
    }
}

static bool covers_grid(const td_selection *outer, const td_grid *inner) {
    if (outer->count == 0)
        return td_ranges_cover(&outer->bounds.ranks, &inner->ranks) &&
               td_ranges_cover(&outer->bounds.steps, &inner->steps);
    td_ranges ranks = spelled_out(&inner->ranks);
    for (size_t i = 0; i < ranks.count; i++)
        if (!covers_ranks(outer, ranks.items[i], spelled_out(&inner->steps))) return false;
    return true;
}

bool td_selection_covers(const td_selection *outer, const td_selection *inner) {
    for (const td_grid *grid = grids_begin(inner); grid < grids_end(inner); grid++)
        if (!covers_grid(outer, grid)) return false;
    return true;
}

/* Adding and removing */

static bool append_range(td_ranges *ranges, td_range range) {
    if (!TD_RESERVE(ranges->items, ranges->capacity, ranges->count + 1)) return false;
    ranges->items[ranges->count++] = range;
    return true;
}

static bool copy_ranges(td_ranges *copy, const td_ranges *ranges) {
    for (size_t i = 0; i < ranges->count; i++)
        if (!append_range(copy, ranges->items[i])) return false;
    return true;
}

/* A new last grid, which selects all; or NULL. */
static td_grid *new_grid(td_selection *selection) {
    if (!TD_RESERVE(selection->grids, selection->capacity, selection->count + 1)) return NULL;
    td_grid *grid = &selection->grids[selection->count++];
    *grid = (td_grid){0};
    return grid;
}

static int append_grid(td_selection *selection, const td_ranges *ranks, const td_ranges *steps) {
    td_grid *grid = new_grid(selection);
    return grid && copy_ranges(&grid->ranks, ranks) && copy_ranges(&grid->steps, steps)
               ? SQLITE_OK
               : SQLITE_NOMEM;
}

static void free_grids(td_selection *selection) {
    for (size_t i = 0; i < selection->count; i++)
        td_grid_free(&selection->grids[i]);
    free(selection->grids);
    *selection = (td_selection){.bounds = selection->bounds};
}

int td_selection_add(td_selection *selection, const td_selection *more) {
    td_grid *bounds = &selection->bounds;
    int rc =
        selection->count == 0 ? append_grid(selection, &bounds->ranks, &bounds->steps) : SQLITE_OK;
    for (const td_grid *grid = grids_begin(more); grid < grids_end(more); grid++)
        if (rc == SQLITE_OK && !covers_grid(selection, grid))
            rc = append_grid(selection, &grid->ranks, &grid->steps);
    if (rc == SQLITE_OK) rc = td_ranges_add(&bounds->ranks, &more->bounds.ranks);
    if (rc == SQLITE_OK) rc = td_ranges_add(&bounds->steps, &more->bounds.steps);
    if (rc == SQLITE_OK && covers_grid(selection, bounds)) free_grids(selection);
    return rc;
}

/* The numbers of a list that another has, and those that it lacks. Without items, there are none.
 */
typedef struct split {
    td_ranges inside, outside;
} split;

static bool split_ranges(const td_ranges *whole, const td_ranges *by, split *parts) {
    td_ranges all = spelled_out(whole);
    for (const td_range *range = all.items; range < all.items + all.count; range++) {
        td_range part = {.last = range->first - 1};
        while (part.last < range->last) {
            part.first = part.last + 1;
            part.last = last_alike(by, part.first, range->last);
            bool is_inside = td_ranges_contain(by, part.first);
            if (!append_range(is_inside ? &parts->inside : &parts->outside, part)) return false;
        }
    }
    return true;
}

static void split_free(split *parts) {
    td_ranges_free(&parts->inside);
    td_ranges_free(&parts->outside);
}

/* Appends to `rest` what is left of `grid`: its other ranks, and the other steps of these. */
static int append_difference(td_selection *rest, const td_grid *grid, const td_grid *removed) {
    split ranks = {0};
    split steps = {0};
    int rc = split_ranges(&grid->ranks, &removed->ranks, &ranks) &&
                     split_ranges(&grid->steps, &removed->steps, &steps)
                 ? SQLITE_OK
                 : SQLITE_NOMEM;
    if (rc == SQLITE_OK && ranks.outside.count > 0)
        rc = append_grid(rest, &ranks.outside, &grid->steps);
    if (rc == SQLITE_OK && ranks.inside.count > 0 && steps.outside.count > 0)
        rc = append_grid(rest, ranks.outside.count > 0 ? &ranks.inside : &grid->ranks,
                         &steps.outside);
    split_free(&ranks);
    split_free(&steps);
    return rc;
}

int td_selection_remove(td_selection *selection, const td_grid *grid) {
    td_selection rest = {.bounds = selection->bounds};
    int rc = SQLITE_OK;
    for (const td_grid *own = grids_begin(selection); own < grids_end(selection); own++)
        if (rc == SQLITE_OK) rc = append_difference(&rest, own, grid);
    free_grids(selection);
    *selection = rest;
    return rc == SQLITE_OK && rest.count == 0 ? SQLITE_DONE : rc;
}

/* As text */

static int parse_list(td_ranges *ranges, td_text text) {
    if (!text.data) return TD_MISUSE;
    return text.size > 0 ? td_ranges_parse_signed(ranges, text) : SQLITE_OK;
}

int td_selection_parse_grids(td_selection *selection, td_text text) {
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && text.data) {
        td_text lists = td_text_take_first(&text, ';');
        td_grid *grid = new_grid(selection);
        rc = grid ? parse_list(&grid->ranks, td_text_take_first(&lists, ':')) : SQLITE_NOMEM;
        if (rc == SQLITE_OK) rc = parse_list(&grid->steps, lists);
    }
    return rc;
}

void td_selection_write_grids(const td_selection *selection, td_buffer *out) {
    for (size_t i = 0; i < selection->count; i++) {
        if (i > 0) td_buffer_add_char(out, ';');
        td_ranges_write(&selection->grids[i].ranks, out);
        td_buffer_add_char(out, ':');
        td_ranges_write(&selection->grids[i].steps, out);
    }
}

void td_selection_free(td_selection *selection) {
    free_grids(selection);
    td_grid_free(&selection->bounds);
}
