/* One JSON value, parsed into a flat tree. Python's NaN, Infinity and -Infinity are numbers. */
#ifndef TD_JSON_VALUE_H
#define TD_JSON_VALUE_H
#include "loaders/base/arena.h"
#include "loaders/base/error.h"
#include "loaders/base/json_syntax.h"

typedef enum td_json_type {
    TD_JSON_NULL,
    TD_JSON_BOOL,
    TD_JSON_NUMBER,
    TD_JSON_STRING,
    TD_JSON_ARRAY,
    TD_JSON_OBJECT,
} td_json_type;

/* The children of a value follow it directly, each followed by its own. */
typedef struct td_json_value {
    td_text key;  /* in an object */
    td_text text; /* a string, decoded; any other scalar, as it was written */
    td_json_type type;
    uint32_t span; /* this value and all within it */
} td_json_value;

#define TD_JSON_EACH(child, parent)                                                                \
    for (const td_json_value *(child) = (parent) + 1; (child) < (parent) + (parent)->span;         \
         (child) += (child)->span)

/* The text of a string or a number; TD_NO_TEXT for anything else, NULL included. */
static inline td_text td_json_text(const td_json_value *value) {
    bool has_text = value && (value->type == TD_JSON_STRING || value->type == TD_JSON_NUMBER);
    return has_text ? value->text : TD_NO_TEXT;
}

/* A whole number, which may be in quotes and may have 63 bits; else TD_NO_INT. */
int64_t td_json_int(const td_json_value *value);

/* A boolean or a number as 0 or 1; TD_NO_INT for anything else, NULL included. */
int64_t td_json_truth(const td_json_value *value);

static inline bool td_json_is(const td_json_value *value, td_json_type type) {
    return value && value->type == type;
}

/* The member of an object, or NULL. `object` may be NULL, or no object. */
static inline const td_json_value *td_json_member(const td_json_value *object, const char *key) {
    if (!td_json_is(object, TD_JSON_OBJECT)) return NULL;
    td_text wanted = td_text_of(key);
    TD_JSON_EACH (member, object)
        if (td_text_equal(member->key, wanted)) return member;
    return NULL;
}

/* It starts out zeroed. */
typedef struct td_json_parser {
    td_json_value *values;
    size_t count, capacity;
    td_arena decoded;    /* strings that had escapes */
    const char *end;     /* of the text, which is followed by TD_INPUT_PADDING NUL bytes */
    int failure;         /* TD_DAMAGED, SQLITE_TOOBIG, SQLITE_NOMEM, or TD_CUT if text is missing */
    const char *place;   /* of the failure */
    const char *problem; /* with the first two */
} td_json_parser;

/* Forgets what was parsed, and sets the end of the text to come. */
void td_json_parser_reset(td_json_parser *parser, const char *end);
void td_json_parser_free(td_json_parser *parser);

/* These return the place after what they parsed, or NULL with `failure` set. */

/* A value, into `values`. */
const char *td_json_parse_value(td_json_parser *parser, const char *at, td_text key);
/* What stands before the next child of a container that ends with `closer`: a comma unless it is
 * the first, and in an object its key. If the closer comes instead, `*is_closed` is set. */
const char *td_json_parse_lead(td_json_parser *parser, const char *at, char closer, bool is_first,
                               td_text *key, bool *is_closed);

const char *td_json_skip_space(const char *at);

#endif
