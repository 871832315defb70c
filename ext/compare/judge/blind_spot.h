/* What the statistics of an op's inputs cannot show, where they agree and its result does not. */
#ifndef TD_BLIND_SPOT_H
#define TD_BLIND_SPOT_H
#include "ext/compare/pair/match.h"

/* The first input that a common mistake would change without changing its statistics, or NULL. */
const td_match *td_find_blind_spot(const td_op_matches *call);
/* Appends how far the inputs are known to agree, and which dump would show the rest. */
void td_explain_agreeing_inputs(const td_op_matches *call, td_buffer *out);

#endif
