/* The powers of five that fit 64 bits. */
#ifndef CUBICA_IO_POWERS_H
#define CUBICA_IO_POWERS_H

#include <stdint.h>

enum { MAX_EXACT_POWER = 27 };

static const uint64_t powers_of_five[MAX_EXACT_POWER + 1] = {1,
                                                             5,
                                                             25,
                                                             125,
                                                             625,
                                                             3125,
                                                             15625,
                                                             78125,
                                                             390625,
                                                             1953125,
                                                             9765625,
                                                             48828125,
                                                             244140625,
                                                             1220703125,
                                                             6103515625,
                                                             30517578125,
                                                             152587890625,
                                                             762939453125,
                                                             3814697265625,
                                                             19073486328125,
                                                             95367431640625,
                                                             476837158203125,
                                                             2384185791015625,
                                                             11920928955078125,
                                                             59604644775390625,
                                                             298023223876953125,
                                                             1490116119384765625,
                                                             7450580596923828125};

/* Up to 10^19. */
static inline uint64_t power_of_ten(int exponent) {
    return powers_of_five[exponent] << exponent;
}

#endif
