/* Pairs two sequences of ops in order, so that the pairs are as many and as alike as can be. */
#ifndef TD_ALIGN_H
#define TD_ALIGN_H
#include "ext/compare/pair/outline.h"

/* Only the ops of `direction` that have no partner yet take part. `run` is watched for an
 * interrupt. */
int td_align(td_outline *target, td_outline *golden, td_direction direction, td_run *run);

#endif
