/* Short lists of SQL values, and their packed form, in which equal lists are equal bytes. */
#ifndef TD_TUPLE_H
#define TD_TUPLE_H
#include "loaders/base/buffer.h"

/* Stands for NULL wherever a record has an optional integer. */
#define TD_NO_INT INT64_MIN

/* Text if `text.data` is set, else an integer or NULL. */
typedef struct td_field {
    td_text text;
    int64_t integer;
} td_field;

typedef struct td_tuple {
    const td_field *fields;
    size_t count;
} td_tuple;

#define TD_TUPLE(...)                                                                              \
    ((td_tuple){(const td_field[]){__VA_ARGS__},                                                   \
                sizeof((const td_field[]){__VA_ARGS__}) / sizeof(td_field)})
#define TD_EMPTY_TUPLE ((td_tuple){NULL, 0})

static inline td_field td_int(int64_t integer) {
    return (td_field){TD_NO_TEXT, integer};
}

static inline td_field td_txt(td_text text) {
    return (td_field){text, TD_NO_INT};
}

static inline td_field td_str(const char *string) {
    return td_txt(td_text_of(string));
}

/* Replaces the contents of `packed`. */
void td_tuple_pack(td_buffer *packed, td_tuple tuple);
/* Whether `packed`, which has as many fields, is what `tuple` would be packed into. */
bool td_tuple_matches(td_text packed, td_tuple tuple);
/* Reads the first `count` fields. Their texts point into `packed`. */
void td_tuple_unpack(td_text packed, td_field *fields, size_t count);

#endif
