/* The depth at a time is the number of intervals that cover it. A treap holds the times at which
 * the depth changes, and each subtree knows how long it stays above its own lowest depth. The
 * last change ends at depth zero, so at the root that is the length of the union. */
#include "ext/statistics/interval_union.h"

#include "ext/statistics/random.h"

#include <stdlib.h>

/* A run of consecutive changes. Its depths count from the depth just before it. */
typedef struct stretch {
    td_wide first, last;             /* times */
    td_wide at_lowest, above_lowest; /* lengths, which add up to last - first */
    int64_t lowest_depth, final_depth;
} stretch;

enum { EARLIER, LATER };

typedef struct td_interval_union_node node;
struct td_interval_union_node {
    td_wide time;
    int64_t change;    /* in depth; never zero */
    uint32_t priority; /* no child has a higher one */
    node *children[2];
    stretch subtree;
};

static inline stretch join(stretch earlier, stretch later) {
    td_wide between = td_sub(later.first, earlier.last);
    if (earlier.final_depth == earlier.lowest_depth)
        earlier.at_lowest = td_add(earlier.at_lowest, between);
    else
        earlier.above_lowest = td_add(earlier.above_lowest, between);

    stretch joined = earlier;
    joined.last = later.last;
    joined.final_depth += later.final_depth;
    joined.above_lowest = td_add(joined.above_lowest, later.above_lowest);

    int64_t later_lowest = earlier.final_depth + later.lowest_depth;
    if (later_lowest > earlier.lowest_depth) {
        joined.above_lowest = td_add(joined.above_lowest, later.at_lowest);
    } else if (later_lowest == earlier.lowest_depth) {
        joined.at_lowest = td_add(joined.at_lowest, later.at_lowest);
    } else {
        joined.above_lowest = td_add(joined.above_lowest, earlier.at_lowest);
        joined.at_lowest = later.at_lowest;
        joined.lowest_depth = later_lowest;
    }
    return joined;
}

static void refresh(node *at) {
    stretch all = {
        .first = at->time,
        .last = at->time,
        .lowest_depth = at->change,
        .final_depth = at->change,
    };
    if (at->children[EARLIER]) all = join(at->children[EARLIER]->subtree, all);
    if (at->children[LATER]) all = join(all, at->children[LATER]->subtree);
    at->subtree = all;
}

/* Makes one tree of two. */
static node *concatenate(node *earlier, node *later) {
    if (!earlier || !later) return earlier ? earlier : later;
    node *root = earlier->priority > later->priority ? earlier : later;
    if (root == earlier)
        root->children[LATER] = concatenate(earlier->children[LATER], later);
    else
        root->children[EARLIER] = concatenate(earlier, later->children[EARLIER]);
    refresh(root);
    return root;
}

/* Lifts the child on `side` above its parent, and returns it, yet to be refreshed. */
static node *rotate(node *parent, int side) {
    node *child = parent->children[side];
    parent->children[side] = child->children[!side];
    child->children[!side] = parent;
    refresh(parent);
    return child;
}

static bool change_depth(td_interval_union *tree, node **place, td_wide time, int change) {
    node *at = *place;
    if (!at) {
        at = malloc(sizeof *at);
        if (!at) return false;
        *at = (node){.time = time, .change = change, .priority = td_random_next(&tree->random)};
    } else if (td_less(time, at->time) || td_less(at->time, time)) {
        int side = td_less(time, at->time) ? EARLIER : LATER;
        if (!change_depth(tree, &at->children[side], time, change)) return false;
        const node *child = at->children[side];
        if (child && child->priority > at->priority) at = rotate(at, side);
    } else if (at->change + change != 0) {
        at->change += change;
    } else {
        *place = concatenate(at->children[EARLIER], at->children[LATER]);
        free(at);
        return true;
    }
    refresh(at);
    *place = at;
    return true;
}

static bool change_cover(td_interval_union *tree, td_interval interval, int change) {
    return change_depth(tree, &tree->root, interval.start, change) &&
           change_depth(tree, &tree->root, interval.end, -change);
}

bool td_interval_union_add(td_interval_union *tree, td_interval interval) {
    return change_cover(tree, interval, 1);
}

bool td_interval_union_remove(td_interval_union *tree, td_interval interval) {
    return change_cover(tree, interval, -1);
}

td_wide td_interval_union_covered(const td_interval_union *tree) {
    return tree->root ? tree->root->subtree.above_lowest : td_widen(0);
}

static void free_under(node *at) {
    if (!at) return;
    free_under(at->children[EARLIER]);
    free_under(at->children[LATER]);
    free(at);
}

void td_interval_union_free(td_interval_union *tree) {
    free_under(tree->root);
    tree->root = NULL;
}
