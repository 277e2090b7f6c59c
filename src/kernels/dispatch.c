/* Chooses the table of kernels at run time. */
#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#define INSTRUCTION_SETS(X)                                                                                  \
    X(baseline, true)                                                                                        \
    X(avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))                                 \
    X(avx512, __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&                     \
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
#elif defined(__aarch64__)
#define INSTRUCTION_SETS(X) X(neon, true)
#else
#define INSTRUCTION_SETS(X) X(baseline, true)
#endif

#define DECLARE(isa, supported) extern const kernels cubica_kernels_##isa##_32, cubica_kernels_##isa##_64;
INSTRUCTION_SETS(DECLARE)

const kernels *cubica_kernels_at(int index, precision precision) {
#define OFFER(isa, supported)                                                                                \
    if ((supported) && index-- == 0)                                                                         \
        return precision == SINGLE ? &cubica_kernels_##isa##_32 : &cubica_kernels_##isa##_64;
    INSTRUCTION_SETS(OFFER)
    return nullptr;
}

const kernels *cubica_kernels(precision precision) {
    const char *wanted = getenv("CUBICA_ISA");
    const kernels *best = cubica_kernels_at(0, precision);
    for (int index = 1; !(wanted && strcmp(wanted, best->name) == 0); index++) {
        const kernels *wider = cubica_kernels_at(index, precision);
        if (!wider)
            break;
        best = wider;
    }
    return best;
}

const char *cubica_instruction_set(void) {
    return cubica_kernels(SINGLE)->name;
}
