/* Finds the header among the first lines of a CSV file, before its separator is known. */
#ifndef TD_HEADER_H
#define TD_HEADER_H
#include "loaders/base/text.h"

/* Whether the header of some format is among the first lines of `head`. */
typedef bool td_header_test(td_text head);

/* Whether one of the first lines has all these `names`, which have commas between them. */
bool td_header_has(td_text head, const char *names);
/* The first line that passes the test and has no row above it, or else the start of `head`. */
td_text td_header_find(td_text head, td_header_test *is_header);
/* Of comma, semicolon and tab, the most frequent in the first line that is not empty. */
char td_header_separator(td_text head);
/* Ignores letter case, underscores and spaces, also the no-break and the ideographic one. */
bool td_header_name_is(td_text cell, td_text name);

#endif
