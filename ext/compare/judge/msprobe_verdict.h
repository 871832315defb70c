/* The verdict that msprobe would give, defects included. */
#ifndef TD_MSPROBE_VERDICT_H
#define TD_MSPROBE_VERDICT_H
#include "ext/compare/options/options.h"
#include "ext/compare/pair/match.h"

/* Fills in `msprobe_rules` of the matches, whose files must have been measured. */
void td_msprobe_judge(const td_op_matches *call, td_mode mode);
td_verdict td_msprobe_verdict(const td_match *match);
/* Appends the messages of the rules that fired, as a JSON array. */
void td_msprobe_explain(const td_match *match, td_buffer *out);

/* The checksum that msprobe shows for `leaf`, which may be NULL; TD_NO_TEXT if it shows none. */
typedef char td_checksum_room[sizeof "01234567"];
td_text td_msprobe_checksum(const td_leaf *leaf, td_checksum_room room);

#endif
