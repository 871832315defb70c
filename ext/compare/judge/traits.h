/* What the name of an op tells about the errors that it can make out of rounding. */
#ifndef TD_TRAITS_H
#define TD_TRAITS_H
#include "ext/compare/input/leaf.h"

/* Its terms may cancel, and leave a result that is small beside their rounding errors. */
bool td_op_sums(const td_op *op);
bool td_op_averages(const td_op *op);
/* It is a backward that passes a gradient on or not, by a comparison of the forward's inputs. */
bool td_op_has_threshold(const td_op *op);
/* It picks the largest of some scores, as a router of experts does. */
bool td_op_chooses(const td_op *op);
/* It is an activation function, which works on each element alone. */
bool td_op_is_activation(const td_op *op);
/* It may return before its output has arrived. */
bool td_op_is_asynchronous(const td_op *op);
/* Its first argument is sent on one rank, and only a buffer on the others. */
bool td_op_broadcasts(const td_op *op);
/* It writes only a part of its first argument. */
bool td_op_writes_part(const td_op *op);
/* It waits for a message of one other rank. */
bool td_op_receives(const td_op *op);
bool td_op_is_random(const td_op *op);
/* The argument is where a layer of this kind takes a parameter. */
bool td_op_takes_weight(const td_op *op, const td_leaf *leaf);
/* The value belongs to the machine and not to the model: a device, a rank, an address. */
bool td_leaf_is_incidental(const td_op *op, const td_leaf *leaf);

#endif
