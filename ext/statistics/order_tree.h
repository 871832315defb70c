/* A sorted multiset of doubles, none of them NaN. Every operation takes O(log n).
 * It is a B+ tree whose branches count the values below them. */
#ifndef TD_RANK_TREE_H
#define TD_RANK_TREE_H
#include <stdbool.h>
#include <stddef.h>

/* Starts out zeroed. */
typedef struct td_rank_tree {
    struct td_rank_node *root;
} td_rank_tree;

/* Returns false if memory is out, after which `tree` can only be freed. */
bool td_rank_tree_add(td_rank_tree *tree, double value);
/* Removes one occurrence of `value`, and says whether there was one. */
bool td_rank_tree_remove(td_rank_tree *tree, double value);
/* The value that has `rank` others before it. There must be one. */
double td_rank_tree_at(const td_rank_tree *tree, size_t rank);
size_t td_rank_tree_count_below(const td_rank_tree *tree, double bound);
void td_rank_tree_free(td_rank_tree *tree);

#endif
