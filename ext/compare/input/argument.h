/* Plain values, which are all but the tensors, described as msprobe describes them. */
#ifndef TD_ARGUMENT_H
#define TD_ARGUMENT_H
#include "ext/compare/input/leaf.h"
#include "loaders/read/json/json_value.h"

/* Makes a leaf of `member`, one of ops.arguments, with its texts in `arena` or in `member`. */
int td_argument_read(const td_op *op, const td_json_value *member, td_arena *arena, td_leaf *leaf);
/* Whether msprobe shows the text of `leaf` in place of each statistic, and checksums it. */
bool td_argument_is_scalar(const td_leaf *leaf);
/* Whether it names a rank or a group of them. */
bool td_argument_is_peer(const td_leaf *leaf);

#endif
