/* The values that a pickle describes. They are plain data: where Python would import a name or call
 * a function, a value records the name or the arguments. */
#ifndef TD_PICKLE_VALUE_H
#define TD_PICKLE_VALUE_H
#include "loaders/base/text.h"

#include <stdint.h>

typedef enum td_pickled_kind {
    TD_PICKLED_NONE,
    TD_PICKLED_BOOL,        /* `integer` is 0 or 1 */
    TD_PICKLED_INTEGER,     /* `integer` */
    TD_PICKLED_BIG_INTEGER, /* beyond 64 bits; `text` is its two's complement, lowest byte first */
    TD_PICKLED_REAL,        /* `real` */
    TD_PICKLED_STRING,      /* `text`, which is valid UTF-8 */
    TD_PICKLED_BYTES,       /* `text`; also a bytearray, and a string that is not valid UTF-8 */
    TD_PICKLED_CYCLE,       /* stands for a value that encloses this place */

    /* The kinds from here on have `count` and `items`. */
    TD_PICKLED_TUPLE,
    TD_PICKLED_LIST,
    TD_PICKLED_SET,        /* or frozenset; before protocol 4, both are written as objects */
    TD_PICKLED_DICT,       /* keys and values in turn, in the order of the file */
    TD_PICKLED_GLOBAL,     /* a class, function or constant, by its module and name */
    TD_PICKLED_PERSISTENT, /* its one item identifies an object that is stored elsewhere */
    TD_PICKLED_OBJECT,     /* what a call would make */
} td_pickled_kind;

/* The items of a global. Both are strings. */
enum { TD_GLOBAL_MODULE, TD_GLOBAL_NAME, TD_GLOBAL_ITEMS };

/* The items of an object. Those that the pickle does not give are None, and any may be a cycle. */
enum {
    TD_OBJECT_CALLABLE,  /* the function or class, usually a global */
    TD_OBJECT_ARGUMENTS, /* a tuple */
    TD_OBJECT_KEYWORDS,  /* a dict of further arguments */
    TD_OBJECT_STATE,     /* what __setstate__ would get, usually a dict of attributes */
    TD_OBJECT_ELEMENTS,  /* a list of what would be appended, as to a deque */
    TD_OBJECT_ENTRIES,   /* a dict of what would be set, as in an OrderedDict */
    TD_OBJECT_ITEMS,
};

/* A large pickle has millions of values, so each is kept to 24 bytes. One value may be an item of
 * several. `visit`, `height`, `capacity` and `total` are the decoder's own. */
typedef struct td_pickled {
    uint8_t kind; /* a td_pickled_kind */
    uint8_t visit;
    uint16_t height;
    uint32_t count;
    union {
        int64_t integer;
        double real;
        td_text text;
        struct {
            struct td_pickled **items;
            uint32_t capacity, total;
        };
    };
} td_pickled;

/* All of these take NULL for a value, so that lookups can be chained. */

static inline bool td_pickled_is(const td_pickled *value, td_pickled_kind kind) {
    return value && value->kind == kind;
}

/* The text of a string; TD_NO_TEXT for anything else. */
static inline td_text td_pickled_string(const td_pickled *value) {
    return value && value->kind == TD_PICKLED_STRING ? value->text : TD_NO_TEXT;
}

/* The name of a global of this module; TD_NO_TEXT for anything else. */
td_text td_pickled_name_in(const td_pickled *global, const char *module);
/* The tuple of arguments if `value` is a call of module.name, else NULL. */
const td_pickled *td_pickled_call_of(const td_pickled *value, const char *module, const char *name);
/* A dict itself, or the entries of an object such as an OrderedDict. NULL if it has none. */
const td_pickled *td_pickled_entries(const td_pickled *value);
/* The value of a key among those entries, or NULL. As in Python, the last of equal keys counts. */
const td_pickled *td_pickled_member(const td_pickled *value, const char *key);

#endif
