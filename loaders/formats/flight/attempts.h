/* Which dumps are loaded where a folder has several of one rank. */
#ifndef TD_FLIGHT_ATTEMPTS_H
#define TD_FLIGHT_ATTEMPTS_H
#include "loaders/formats/format.h"

/* The number that ends the name, before any of the usual extensions; else TD_NO_INT. */
int64_t td_flight_rank_of(td_text path);

/* Sets `left_out_for` in the jobs of `format` that repeat a rank, and in the others of their
 * attempt: a rank that left no dump in the latest attempt must not get an earlier one. */
int td_flight_choose_attempt(td_jobs *jobs, const td_format *format);

#endif
