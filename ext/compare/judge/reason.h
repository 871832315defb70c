/* The reason for a verdict, in words. */
#ifndef TD_REASON_H
#define TD_REASON_H
#include "ext/compare/pair/match.h"

/* Appends the reason, or nothing if the two sides are the same. */
void td_match_explain(const td_match *match, td_buffer *out);

#endif
