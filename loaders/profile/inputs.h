/* The shapes and dtypes of an operator's inputs, which Kineto keeps in its args. */
#ifndef TD_INPUTS_H
#define TD_INPUTS_H
#include "loaders/base/buffer.h"

/* Each gives the list in the form of Ascend's tables, such as "8,64;64,16" or "float;float", in
 * `room`. `args` is JSON without white space. TD_NO_TEXT if it has no such list. */
td_text td_input_shapes(td_text args, td_buffer *room);
td_text td_input_dtypes(td_text args, td_buffer *room);

#endif
