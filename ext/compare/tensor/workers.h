/* Measures many pairs of tensor files at once, on worker threads. */
#ifndef TD_TENSOR_WORKERS_H
#define TD_TENSOR_WORKERS_H
#include "ext/compare/tensor/pair.h"

/* Fills in each pair, of which the caller sets the two paths and zeroes the rest. `threads` is 0
 * for as many as are useful; the results do not depend on it. `host` is watched for an interrupt. A
 * bad file is a status, not a failure. Whatever the result, call td_tensor_pairs_clear afterwards.
 */
int td_tensor_pairs_measure(td_tensor_pair *pairs, size_t count, int threads, td_db *host);
/* Frees the messages, but neither the paths nor the array. */
void td_tensor_pairs_clear(td_tensor_pair *pairs, size_t count);

#endif
