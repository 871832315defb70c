/* The metrics of one pair of tensor files, on the calling thread. */
#ifndef TD_PAIR_H
#define TD_PAIR_H
#include "ext/compare/tensor/metrics.h"

#include <stdatomic.h>

/* Fails only for lack of memory, or with SQLITE_INTERRUPT once `cancelled` is set. */
int td_pair_measure(td_tensor_pair *pair, const atomic_bool *cancelled);

#endif
