/* An additive attention mask puts a huge negative number where a score is to be ignored. That
 * number swamps the minimum, the mean and the norm, which then say nothing of the other elements.
 */
#ifndef TD_MASK_H
#define TD_MASK_H
#include "ext/compare/input/leaf.h"

/* It is a mask, scores with a mask added, or the number that a mask is filled with. */
bool td_leaf_is_masked(const td_leaf *leaf);
/* Two masked leaves are filled with the same number, but for rounding. */
bool td_masks_are_alike(const td_leaf *a, const td_leaf *b);

#endif
