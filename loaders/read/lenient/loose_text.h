/* Where the keys and strings of damaged JSON end, which their quotes alone no longer tell. */
#ifndef TD_LOOSE_TEXT_H
#define TD_LOOSE_TEXT_H
#include "loaders/base/text.h"

/* One record's text, and what has been learned of it. */
typedef struct td_loose_text {
    const char *end;     /* a NUL stands here */
    td_text first_key;   /* of the record; where it comes again, another record begins */
    bool has_met_end;    /* so more text might change what was found */
    bool has_lone_quote; /* two in one record might be a pair */
    const char *doubt;   /* why a string has no sure end */
} td_loose_text;

static inline bool td_is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

const char *td_loose_skip_space(td_loose_text *text, const char *at);

/* Reads a key, which may lack its quotes. Returns the place after its colon, or NULL. */
const char *td_loose_key(td_loose_text *text, const char *at, td_text *key);

/* The quote that ends the string which `quote` opens, in a container that ends with `closer`.
 * NULL if the text ends first, or else with `doubt` set. */
const char *td_loose_string_end(td_loose_text *text, const char *quote, char closer);

#endif
