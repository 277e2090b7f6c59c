/* One vector type for every instruction set and precision.
 *
 * The build compiles each kernel source once for each pair, and defines KERNEL_ISA (a name), KERNEL_BYTES
 * (the width of a register) and KERNEL_BITS (32 or 64). Only this header knows which is which. */
#ifndef CUBICA_VEC_H
#define CUBICA_VEC_H

#include "kernels/kernels.h"

#include <string.h>
#if KERNEL_BYTES > 16
#include <immintrin.h>
#endif

#define KERNEL_NAME_(name, isa, bits) name##_##isa##_##bits
#define KERNEL_NAME(name, isa, bits) KERNEL_NAME_(name, isa, bits)
#define KERNEL(name) KERNEL_NAME(name, KERNEL_ISA, KERNEL_BITS)

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define LANES (KERNEL_BYTES * 8 / KERNEL_BITS)

#if KERNEL_BYTES == 64 || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

#if KERNEL_BITS == 32
typedef float real;
typedef int32_t real_bits;
enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127, EXP_TERMS = 7, LOG_TERMS = 5 };
#else
typedef double real;
typedef int64_t real_bits;
enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023, EXP_TERMS = 13, LOG_TERMS = 11 };
#endif

typedef real vec __attribute__((vector_size(KERNEL_BYTES)));
typedef real_bits ivec __attribute__((vector_size(KERNEL_BYTES))); /* a comparison gives -1 or 0 a lane */

#if LANES == 2
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#elif LANES == 4
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#elif LANES == 8
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
#else
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#endif

#ifdef __clang__
#define SHUFFLE(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define SHUFFLE(a, b, lanes) __builtin_shuffle(a, b, (ivec){lanes})
#endif

INLINE real *row(tile rows, int index) {
    return tile_from(rows, index).values;
}

INLINE vec vec_load(const real *values) {
    vec v;
    memcpy(&v, values, sizeof v);
    return v;
}

INLINE void vec_store(real *values, vec v) {
    memcpy(values, &v, sizeof v);
}

INLINE vec vec_splat(real value) {
    return value - (vec){0};
}

/* Keeps a loaded vector in a register: GCC would otherwise load it again for each use. */
INLINE vec vec_pin(vec v) {
#if KERNEL_BYTES > 16
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* -1 in the first `count` lanes. */
INLINE ivec vec_first_lanes(int count) {
    return (ivec){EVEN_LANES} < 2 * count;
}

INLINE vec vec_keep(ivec mask, vec v) {
    return (vec)(mask & (ivec)v);
}

INLINE vec vec_select(ivec mask, vec yes, vec no) {
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}

INLINE vec vec_min(vec a, vec b) {
    return vec_select(a < b, a, b);
}

INLINE vec vec_max(vec a, vec b) {
    return vec_select(a > b, a, b);
}

INLINE ivec vec_sign_bit(vec v) {
    return (ivec)v & (ivec)vec_splat((real)-0.0);
}

INLINE vec vec_abs(vec v) {
    return (vec)((ivec)v ^ vec_sign_bit(v));
}

/* The sums of neighbouring lanes of a, then those of b. */
INLINE vec vec_fold(vec a, vec b) {
    return SHUFFLE(a, b, EVEN_LANES) + SHUFFLE(a, b, ODD_LANES);
}

INLINE real vec_sum(vec v) {
    UNROLL for (int width = LANES; width > 1; width /= 2) v = vec_fold(v, v);
    return v[0];
}

/* Adds the lanes of v[i] to sums[i] for i below count <= 4, in a third of the steps of four vec_sum. */
INLINE void vec_add_four_sums(const vec v[4], int count, double *sums) {
    vec front = vec_fold(v[0], v[1]), back = vec_fold(v[2], v[3]);
    if (LANES > 2)
        front = vec_fold(front, back);
    UNROLL for (int width = LANES; width > 4; width /= 2) front = vec_fold(front, front);
    UNROLL for (int i = 0; i < count; i++) sums[i] += i < LANES ? front[i % LANES] : back[i % LANES];
}

INLINE void vec_transpose(vec v[LANES]) {
    UNROLL for (int width = LANES; width > 1; width /= 2) {
        vec dealt[LANES];
        UNROLL for (int i = 0; i < LANES / 2; i++) {
            dealt[i] = SHUFFLE(v[2 * i], v[2 * i + 1], EVEN_LANES);
            dealt[i + LANES / 2] = SHUFFLE(v[2 * i], v[2 * i + 1], ODD_LANES);
        }
        UNROLL for (int i = 0; i < LANES; i++) v[i] = dealt[i];
    }
}

#if KERNEL_BYTES == 64 && KERNEL_BITS == 32
#define PERMUTE(v, index) _mm512_permutexvar_ps((__m512i)(index), v)
#elif KERNEL_BYTES == 64
#define PERMUTE(v, index) _mm512_permutexvar_pd((__m512i)(index), v)
#elif KERNEL_BYTES == 32 && KERNEL_BITS == 32
#define PERMUTE(v, index) _mm256_permutevar8x32_ps(v, (__m256i)(index))
#endif

/* table[index] for each lane. `size` is a constant, and the table is readable for at least LANES entries. */
INLINE vec vec_lookup(const real *table, int size, ivec index) {
    vec found = {0};
#ifdef PERMUTE
    found = PERMUTE(vec_load(table), index);
    UNROLL for (int start = LANES; start < size; start += LANES) found =
        vec_select(index >= start, PERMUTE(vec_load(table + start), index), found);
#else
    (void)size;
    UNROLL for (int lane = 0; lane < LANES; lane++) found[lane] = table[index[lane]];
#endif
    return found;
}

INLINE vec vec_sqrt(vec v) {
    vec root;
    for (int lane = 0; lane < LANES; lane++)
        root[lane] = sizeof(real) == 4 ? __builtin_sqrtf((float)v[lane]) : (real)__builtin_sqrt(v[lane]);
    return root;
}

/* Adding this to a small number rounds it, and leaves the integer in the low bits. */
#define ROUNDER ((real)((real_bits)3 << (MANTISSA_BITS - 1)))
#define LN2 0.693147180559945309417

/* For x <= 0. Stops at exp(-60), so that no product of it is a slow subnormal. */
INLINE vec vec_exp(vec x) {
    x = vec_max(x, vec_splat(-60));
    vec shifted = x * (real)(1 / LN2) + ROUNDER;
    vec rest = x - (shifted - ROUNDER) * (real)LN2;
    double factorial = 1;
    UNROLL for (int term = 2; term < EXP_TERMS; term++) factorial *= term;
    vec sum = vec_splat((real)(1 / factorial));
    UNROLL for (int term = EXP_TERMS - 1; term > 0; term--) {
        factorial /= term;
        sum = sum * rest + (real)(1 / factorial);
    }
    ivec exponent = (ivec)shifted - ((ivec)vec_splat(ROUNDER) - EXPONENT_BIAS);
    return sum * (vec)(exponent << MANTISSA_BITS);
}

/* For positive, normal x. The mantissa m in [sqrt 1/2, sqrt 2) has log m = 2 atanh((m - 1) / (m + 1)). */
INLINE vec vec_log(vec x) {
    ivec exponent = ((ivec)x - (ivec)vec_splat((real)0.7071067811865476)) >> MANTISSA_BITS;
    vec mantissa = (vec)((ivec)x - exponent * ((real_bits)1 << MANTISSA_BITS));
    vec ratio = (mantissa - 1) / (mantissa + 1), sum = {0};
    UNROLL for (int term = LOG_TERMS - 1; term >= 0; term--) sum =
        sum * (ratio * ratio) + (real)(2.0 / (2 * term + 1));
    return ((vec)(exponent + (ivec)vec_splat(ROUNDER)) - ROUNDER) * (real)LN2 + ratio * sum;
}

#endif
