/* The part of Python's pickle protocol 2 that describes a tensor. It only builds values: a call is
 * recorded and never made. Any other opcode is refused. */
#ifndef TD_PICKLE_H
#define TD_PICKLE_H
#include "loaders/base/arena.h"
#include "loaders/base/error.h"

typedef enum td_pickled_kind {
    TD_PICKLED_INTEGER,    /* `integer`; also True and False */
    TD_PICKLED_STRING,     /* `text` */
    TD_PICKLED_GLOBAL,     /* `text` is its name in `module` */
    TD_PICKLED_TUPLE,      /* `items` */
    TD_PICKLED_PERSISTENT, /* `items` identify an object that is stored elsewhere */
    TD_PICKLED_CALL,       /* of a global, with `items` as its arguments */
    TD_PICKLED_MARK,       /* only while decoding */
} td_pickled_kind;

typedef struct td_pickled {
    td_pickled_kind kind;
    int64_t integer;
    td_text module, text;
    const struct td_pickled *items;
    size_t count;
} td_pickled;

typedef struct td_pickle {
    td_text bytes;
    int64_t start; /* of the bytes in their file, for messages */
    bool (*allows)(const td_pickled *global);
    td_arena arena; /* the caller frees it */
} td_pickle;

/* `value` points into the pickle's bytes and arena. Memory is in proportion to the bytes. */
int td_pickle_decode(td_pickle *pickle, td_pickled *value, td_error *err);

#endif
