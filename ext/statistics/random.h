/* Repeatable random numbers, which make the cost of an algorithm independent of input order. */
#ifndef TD_RANDOM_H
#define TD_RANDOM_H
#include <stdint.h>

/* A linear congruential generator. Any `state` will do, zero included. */
static inline uint32_t td_random_next(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

static inline uint64_t td_random_below(uint64_t *state, uint64_t limit) {
    return td_random_next(state) * limit >> 32;
}

#endif
