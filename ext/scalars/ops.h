/* What the analyses know about the entries of a dump. */
#ifndef TD_OPS_H
#define TD_OPS_H
#include "loaders/base/buffer.h"

/* What an operator does to values, as far as its name tells. */
typedef enum td_op_class {
    TD_COMPUTES,     /* anything else, modules included */
    TD_ALLOCATES,    /* its output is whatever the memory held */
    TD_FILLS,        /* writes a constant, as masks are made */
    TD_MOVES,        /* views, copies and casts */
    TD_COMMUNICATES, /* its output may come from other ranks */
} td_op_class;

/* `op` is the key of an entry, such as Tensor.masked_fill_.3.forward. */
td_op_class td_op_classify(td_text op);
/* Its API without the underscores at either end, such as masked_fill; TD_NO_TEXT for a module. */
td_text td_op_api(td_text op);
/* Whether `item`, an input of `op`, is only a buffer that the call writes over. */
bool td_op_overwrites(td_text op, td_text item);

/* Appends "path:line: code" for the innermost frame of `stack` (ops.stack) that lies outside the
 * frameworks and msprobe, or else for the innermost of all. Appends nothing if there is none. */
int td_source_line(td_text stack, td_buffer *line);
/* Appends the name of the framework's function through which the user made the call, if any. */
int td_library_function(td_text stack, td_buffer *name);

#endif
