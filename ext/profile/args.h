/* Picks one member out of events.args without parsing the rest, which would take longer than the
 * load did. A load writes that JSON without white space, and a quote within a string is escaped, so
 * the text of a key with its quotes and colon can only be a key. */
#ifndef TD_ARGS_H
#define TD_ARGS_H
#include "loaders/base/tuple.h"

#define TD_ARG(name) ((td_text)TD_LITERAL("\"" name "\":"))

/* A whole number that is not negative, or TD_NO_INT. `key` is a TD_ARG. */
int64_t td_args_count(td_text args, td_text key);
/* A string as JSON, with its quotes, or TD_NO_TEXT. */
td_text td_args_string(td_text args, td_text key);

#endif
