#include "peak.h"

#include <string.h>

/* The empty assembly hides each value from the compiler, which would otherwise merge or drop the chains. */
#define DEFINE_LOOP(name, lanes, chains, registers, ...)                                                     \
    [[__VA_ARGS__]] static double name(int rounds) {                                                         \
        float __attribute__((vector_size(4 * (lanes)))) sums[chains] = {}, factor = {};                      \
        for (int round = 0; round < rounds; round++) {                                                       \
            _Pragma("GCC unroll 24") for (int i = 0; i < (chains); i++) {                                    \
                __asm__ volatile("" : registers(factor));                                                    \
                typeof(factor) sum = sums[i] + factor * factor;                                              \
                __asm__ volatile("" : registers(sum));                                                       \
                sums[i] = sum;                                                                               \
            }                                                                                                \
        }                                                                                                    \
        return (double)rounds * (chains) * (lanes);                                                          \
    }

#ifdef __x86_64__
DEFINE_LOOP(narrow_loop, 4, 12, "+x")
DEFINE_LOOP(avx2_loop, 8, 12, "+x", gnu::target("avx2,fma"))
DEFINE_LOOP(avx512_loop, 16, 12, "+v", gnu::target("avx512f"))
#elif defined(__aarch64__)
DEFINE_LOOP(narrow_loop, 4, 24, "+w")
#else
DEFINE_LOOP(narrow_loop, 4, 12, "+g")
#endif

double multiply_add([[maybe_unused]] const char *instruction_set, int rounds) {
#ifdef __x86_64__
    if (strcmp(instruction_set, "avx512") == 0)
        return avx512_loop(rounds);
    if (strcmp(instruction_set, "avx2") == 0)
        return avx2_loop(rounds);
#endif
    return narrow_loop(rounds);
}
