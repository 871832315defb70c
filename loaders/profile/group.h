/* Ascend's tools know a communication group by a hash of its name. */
#ifndef TD_GROUP_H
#define TD_GROUP_H
#include "loaders/base/buffer.h"

/* Returns the hash in decimal, written in `room`. A name of only digits is taken to be a hash
 * already. */
td_text td_group_hash(td_text name, td_buffer *room);
/* The same for a thread called "Group <name> Communication"; else TD_NO_TEXT. */
td_text td_group_of_lane(td_text thread, td_buffer *room);

#endif
