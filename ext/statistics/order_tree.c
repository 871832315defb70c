#include "ext/statistics/order_tree.h"

#include <stdlib.h>
#include <string.h>

/* Entries in a node other than the root. Two nodes are merged only if that leaves room to grow. */
enum { MOST = 64, FEWEST = MOST / 4, MOST_MERGED = MOST * 3 / 4 };

typedef struct td_order_node node;

typedef struct link {
    node *child;
    size_t count; /* of the values under the child */
} link;

struct td_order_node {
    size_t size;
    bool is_branch;
    double keys[MOST]; /* ascending: a leaf's values, or the greatest value under each child */
    link links[];      /* only in a branch */
};

static node *new_node(bool is_branch) {
    node *made = malloc(sizeof *made + (is_branch ? MOST * sizeof(link) : 0));
    if (!made) return NULL;
    made->size = 0;
    made->is_branch = is_branch;
    return made;
}

/* The number of keys below `value`. The loop has no branch that depends on the data. */
static size_t keys_below(const double *keys, size_t count, double value) {
    if (count == 0) return 0;
    size_t first = 0;
    for (size_t left = count; left > 1; left -= left / 2)
        first += keys[first + left / 2 - 1] < value ? left / 2 : 0;
    return first + (keys[first] < value);
}

/* The number of values under the first `entries` of a node. */
static size_t values_under(const node *at, size_t entries) {
    if (!at->is_branch) return entries;
    size_t count = 0;
    for (size_t i = 0; i < entries; i++)
        count += at->links[i].count;
    return count;
}

static double greatest(const node *at) {
    return at->keys[at->size - 1];
}

static void copy_entries(node *to, size_t to_index, const node *from, size_t index, size_t count) {
    memmove(&to->keys[to_index], &from->keys[index], count * sizeof(double));
    if (to->is_branch) memmove(&to->links[to_index], &from->links[index], count * sizeof(link));
}

static void open_entries(node *at, size_t index, size_t count) {
    copy_entries(at, index + count, at, index, at->size - index);
    at->size += count;
}

static void close_entries(node *at, size_t index, size_t count) {
    at->size -= count;
    copy_entries(at, index, at, index + count, at->size - index);
}

static void move_entries(node *to, size_t to_index, node *from, size_t index, size_t count) {
    open_entries(to, to_index, count);
    copy_entries(to, to_index, from, index, count);
    close_entries(from, index, count);
}

static void set_child(node *parent, size_t index, node *child) {
    parent->keys[index] = greatest(child);
    parent->links[index] = (link){child, values_under(child, child->size)};
}

/* Halves a full child. The parent must have room for one more. */
static bool split_child(node *parent, size_t index) {
    node *left = parent->links[index].child;
    node *right = new_node(left->is_branch);
    if (!right) return false;
    move_entries(right, 0, left, MOST / 2, MOST / 2);
    open_entries(parent, index + 1, 1);
    set_child(parent, index, left);
    set_child(parent, index + 1, right);
    return true;
}

/* Merges the children at `index` and after it, or else evens them out. */
static void balance_children(node *parent, size_t index) {
    node *left = parent->links[index].child;
    node *right = parent->links[index + 1].child;
    size_t total = left->size + right->size;
    size_t wanted = total <= MOST_MERGED ? total : total / 2;
    if (left->size < wanted)
        move_entries(left, left->size, right, 0, wanted - left->size);
    else
        move_entries(right, 0, left, wanted, left->size - wanted);

    set_child(parent, index, left);
    if (right->size > 0) {
        set_child(parent, index + 1, right);
    } else {
        close_entries(parent, index + 1, 1);
        free(right);
    }
}

/* `at` must not be full. */
static bool add_under(node *at, double value) {
    if (!at->is_branch) {
        size_t index = keys_below(at->keys, at->size, value);
        open_entries(at, index, 1);
        at->keys[index] = value;
        return true;
    }
    /* The last child takes whatever is too great for the others. */
    size_t index = keys_below(at->keys, at->size - 1, value);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the index is below the size */
    if (at->links[index].child->size == MOST) {
        if (!split_child(at, index)) return false;
        if (at->keys[index] < value) index++;
    }
    link *down = &at->links[index];
    if (!add_under(down->child, value)) return false;
    down->count++;
    at->keys[index] = greatest(down->child);
    return true;
}

static bool remove_under(node *at, double value) {
    size_t index = keys_below(at->keys, at->size, value);
    if (index == at->size) return false;
    if (!at->is_branch) {
        if (at->keys[index] != value) return false;
        close_entries(at, index, 1);
        return true;
    }
    link *down = &at->links[index];
    if (!remove_under(down->child, value)) return false;
    down->count--;
    at->keys[index] = greatest(down->child);
    if (down->child->size < FEWEST) balance_children(at, index > 0 ? index - 1 : 0);
    return true;
}

/* Puts a new root above a full one, which the next addition then splits like any other child. */
static bool grow(td_order_tree *tree) {
    node *root = new_node(true);
    if (!root) return false;
    root->size = 1;
    set_child(root, 0, tree->root);
    tree->root = root;
    return true;
}

bool td_order_tree_add(td_order_tree *tree, double value) {
    if (!tree->root) tree->root = new_node(false);
    if (!tree->root) return false;
    if (tree->root->size == MOST && !grow(tree)) return false;
    return add_under(tree->root, value);
}

bool td_order_tree_remove(td_order_tree *tree, double value) {
    node *root = tree->root;
    if (!root || !remove_under(root, value)) return false;
    if (root->is_branch && root->size == 1) {
        tree->root = root->links[0].child;
        free(root);
    }
    return true;
}

double td_order_tree_at(const td_order_tree *tree, size_t nth) {
    const node *at = tree->root;
    while (at->is_branch) {
        const link *down = at->links;
        for (; nth >= down->count; down++)
            nth -= down->count;
        at = down->child;
    }
    return at->keys[nth];
}

size_t td_order_tree_count_below(const td_order_tree *tree, double bound) {
    size_t count = 0;
    for (const node *at = tree->root; at;) {
        size_t index = keys_below(at->keys, at->size, bound);
        count += values_under(at, index);
        at = at->is_branch && index < at->size ? at->links[index].child : NULL;
    }
    return count;
}

static void free_under(node *at) {
    for (size_t i = 0; at->is_branch && i < at->size; i++)
        free_under(at->links[i].child);
    free(at);
}

void td_order_tree_free(td_order_tree *tree) {
    if (tree->root) free_under(tree->root);
    tree->root = NULL;
}
