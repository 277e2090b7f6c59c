/* Knuth's linear congruential generator: the same numbers on every machine. */
#ifndef CUBICA_BASE_RANDOM_H
#define CUBICA_BASE_RANDOM_H

#include <stdint.h>

/* The high bits are the more random. */
static inline uint64_t next_random(uint64_t *state) {
    return *state = *state * 6364136223846793005U + 1442695040888963407U;
}

#endif
