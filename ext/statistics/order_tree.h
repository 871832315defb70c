/* A sorted multiset of doubles, none of them NaN. Every operation takes O(log n).
 * It is a B+ tree whose branches count the values below them. */
#ifndef TD_ORDER_TREE_H
#define TD_ORDER_TREE_H
#include <stdbool.h>
#include <stddef.h>

/* Starts out zeroed. */
typedef struct td_order_tree {
    struct td_order_node *root;
} td_order_tree;

/* Returns false if memory is out, after which `tree` can only be freed. */
bool td_order_tree_add(td_order_tree *tree, double value);
/* Removes one occurrence of `value`, and says whether there was one. */
bool td_order_tree_remove(td_order_tree *tree, double value);
/* The `nth` smallest value, counted from 0. There must be one. */
double td_order_tree_at(const td_order_tree *tree, size_t nth);
size_t td_order_tree_count_below(const td_order_tree *tree, double bound);
void td_order_tree_free(td_order_tree *tree);

#endif
