/* Reads the ops of one rank and step from their rows in the database. */
#ifndef TD_SEQUENCE_READ_H
#define TD_SEQUENCE_READ_H
#include "ext/compare/input/sequence.h"

/* Call td_sequence_free whatever the result. */
int td_sequence_read(td_sequence *sequence, td_run *run, td_rank_step rank_step);

#endif
