/* One vector type for every instruction set and precision.
 *
 * The build compiles each kernel source once for each pair, and defines KERNEL_ISA (a name), KERNEL_BYTES
 * (the width of a register) and KERNEL_BITS (32 or 64). Only this header knows which is which. */
#ifndef CUBICA_KERNELS_VEC_H
#define CUBICA_KERNELS_VEC_H

#include "kernels/kernels.h"

#include <string.h>
#if KERNEL_BYTES > 16
#include <immintrin.h>
#endif

#define KERNEL_NAME_(name, isa, bits) name##_##isa##_##bits
#define KERNEL_NAME(name, isa, bits) KERNEL_NAME_(name, isa, bits)
#define KERNEL(name) KERNEL_NAME(name, KERNEL_ISA, KERNEL_BITS)

#define INLINE [[gnu::always_inline]] static inline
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
typedef uint32_t unsigned_bits;
enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127, EXP_TERMS = 7, PADE_ORDER = 3, LOG_TERMS = 5 };
#else
typedef double real;
typedef int64_t real_bits;
typedef uint64_t unsigned_bits;
enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023, EXP_TERMS = 13, PADE_ORDER = 6, LOG_TERMS = 11 };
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

/* The same within each 16 bytes, which costs half as much. */
#if LANES * KERNEL_BITS == 128
#define NEAR_EVEN_LANES EVEN_LANES
#define NEAR_ODD_LANES ODD_LANES
#elif LANES == 4
#define NEAR_EVEN_LANES 0, 4, 2, 6
#define NEAR_ODD_LANES 1, 5, 3, 7
#elif KERNEL_BITS == 64
#define NEAR_EVEN_LANES 0, 8, 2, 10, 4, 12, 6, 14
#define NEAR_ODD_LANES 1, 9, 3, 11, 5, 13, 7, 15
#elif LANES == 8
#define NEAR_EVEN_LANES 0, 2, 8, 10, 4, 6, 12, 14
#define NEAR_ODD_LANES 1, 3, 9, 11, 5, 7, 13, 15
#else
#define NEAR_EVEN_LANES 0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30
#define NEAR_ODD_LANES 1, 3, 17, 19, 5, 7, 21, 23, 9, 11, 25, 27, 13, 15, 29, 31
#endif

#if KERNEL_BYTES == 64 && KERNEL_BITS == 32
#define X86(operation) _mm512_##operation##_ps
#elif KERNEL_BYTES == 64
#define X86(operation) _mm512_##operation##_pd
#elif KERNEL_BYTES == 32 && KERNEL_BITS == 32
#define X86(operation) _mm256_##operation##_ps
#elif KERNEL_BYTES == 32
#define X86(operation) _mm256_##operation##_pd
#endif

#define SHUFFLE __builtin_shufflevector

/* Runs the statement with `constant` equal to `value`, which is from 1 to `most` <= 6, so that loops over it
 * unroll and their vectors stay in registers. */
#define CONSTANT_CASE(constant, number, most, statement)                                                     \
    case number:                                                                                             \
        if (number <= most) {                                                                                \
            const int constant = number % (most + 1); /* in range even where dead */                         \
            statement;                                                                                       \
        }                                                                                                    \
        break;
#define WITH_CONSTANT(constant, value, most, statement)                                                      \
    switch (value) {                                                                                         \
        CONSTANT_CASE(constant, 1, most, statement)                                                          \
        CONSTANT_CASE(constant, 2, most, statement)                                                          \
        CONSTANT_CASE(constant, 3, most, statement)                                                          \
        CONSTANT_CASE(constant, 4, most, statement)                                                          \
        CONSTANT_CASE(constant, 5, most, statement)                                                          \
        CONSTANT_CASE(constant, 6, most, statement)                                                          \
    default:                                                                                                 \
        break;                                                                                               \
    }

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
    return value - (vec){};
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
#ifdef X86
    return X86(min)(a, b);
#else
    return vec_select(a < b, a, b);
#endif
}

INLINE vec vec_max(vec a, vec b) {
#ifdef X86
    return X86(max)(a, b);
#else
    return vec_select(a > b, a, b);
#endif
}

/* Adds 1 where a >= b. */
INLINE ivec vec_count(ivec counts, vec a, vec b) {
#if KERNEL_BYTES == 64 && KERNEL_BITS == 32
    return (ivec)_mm512_mask_sub_epi32((__m512i)counts, _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ), (__m512i)counts,
                                       _mm512_set1_epi32(-1));
#else
    return counts - (a >= b);
#endif
}

INLINE ivec vec_sign_bit(vec v) {
    return (ivec)v & (ivec)vec_splat((real)-0.0);
}

INLINE vec vec_abs(vec v) {
    return (vec)((ivec)v ^ vec_sign_bit(v));
}

/* Within each 16 bytes: the sums of neighbouring lanes of a, then those of b. */
INLINE vec vec_fold(vec a, vec b) {
    return SHUFFLE(a, b, NEAR_EVEN_LANES) + SHUFFLE(a, b, NEAR_ODD_LANES);
}

typedef real short_vec __attribute__((vector_size(16)));
enum { SHORT_LANES = 16 / sizeof(real) };

/* The sum of the vector's 16-byte parts. */
INLINE short_vec vec_shorten(vec v) {
#if KERNEL_BYTES == 64
    __m256 half = _mm512_castps512_ps256((__m512)v), other = _mm512_extractf32x8_ps((__m512)v, 1);
    typedef real half_vec __attribute__((vector_size(32)));
    half = (__m256)((half_vec)half + (half_vec)other);
#elif KERNEL_BYTES == 32
    __m256 half = (__m256)v;
#endif
#if KERNEL_BYTES > 16
    return (short_vec)_mm256_castps256_ps128(half) + (short_vec)_mm256_extractf128_ps(half, 1);
#else
    return v;
#endif
}

INLINE real vec_sum(vec v) {
    short_vec part = vec_shorten(v);
    return SHORT_LANES == 2 ? part[0] + part[1]
                            : (part[0] + part[1]) + (part[SHORT_LANES - 2] + part[SHORT_LANES - 1]);
}

/* Adds the lanes of v[i] to sums[i] for i below count <= 4, in a third of the steps of four vec_sum. */
INLINE void vec_add_four_sums(const vec v[4], int count, double *sums) {
    typedef double short_sums __attribute__((vector_size(SHORT_LANES * 8), aligned(8), may_alias));
    vec folded[2] = {vec_fold(v[0], v[1]), vec_fold(v[2], v[3])};
    if (SHORT_LANES == 4)
        folded[0] = vec_fold(folded[0], folded[1]);
    UNROLL for (int first = 0; first < count; first += SHORT_LANES) {
        short_vec totals = vec_shorten(folded[first / SHORT_LANES]);
        if (first + SHORT_LANES <= count)
#if KERNEL_BYTES > 16 && KERNEL_BITS == 32
            *(short_sums *)(sums + first) += _mm256_cvtps_pd(totals); /* GCC would convert in halves */
#else
            *(short_sums *)(sums + first) += __builtin_convertvector(totals, short_sums);
#endif
        else
            UNROLL for (int i = first; i < count; i++) sums[i] += totals[i % SHORT_LANES];
    }
}

/* Deals out the even and the odd lanes of `count` vectors until each square of that size is transposed. */
#define TRANSPOSE(v, count, even_lanes, odd_lanes)                                                           \
    UNROLL for (int width = count; width > 1; width /= 2) {                                                  \
        vec dealt[count];                                                                                    \
        UNROLL for (int i = 0; i < count / 2; i++) {                                                         \
            dealt[i] = SHUFFLE(v[2 * i], v[2 * i + 1], even_lanes);                                          \
            dealt[i + count / 2] = SHUFFLE(v[2 * i], v[2 * i + 1], odd_lanes);                               \
        }                                                                                                    \
        UNROLL for (int i = 0; i < count; i++) v[i] = dealt[i];                                              \
    }

/* Within each 16 bytes. */
INLINE void vec_transpose_near(vec v[SHORT_LANES]){TRANSPOSE(v, SHORT_LANES, NEAR_EVEN_LANES, NEAR_ODD_LANES)}

INLINE void vec_transpose(vec v[LANES]) {
#if KERNEL_BYTES == 32 /* AVX2 is slow to cross the halves of a vector, so do that once */
    vec_transpose_near(v);
    vec_transpose_near(v + SHORT_LANES);
    UNROLL for (int i = 0; i < SHORT_LANES; i++) {
        vec upper = v[i], lower = v[i + SHORT_LANES];
        v[i] = X86(permute2f128)(upper, lower, 0x20);
        v[i + SHORT_LANES] = X86(permute2f128)(upper, lower, 0x31);
    }
#else
    TRANSPOSE(v, LANES, EVEN_LANES, ODD_LANES)
#endif
}

/* table[index] for each lane. `size` is a constant, and the table is readable up to the next multiple of
 * LANES. */
INLINE vec vec_lookup(const real *table, [[maybe_unused]] int size, ivec index) {
    vec found = {};
#if KERNEL_BYTES == 64
    UNROLL for (int start = 0; start < size; start += 2 * LANES) {
        vec part = size - start <= LANES ? X86(permutexvar)((__m512i)index, vec_load(table + start))
                                         : X86(permutex2var)(vec_load(table + start), (__m512i)index,
                                                             vec_load(table + start + LANES));
        found = start ? vec_select(index >= start, part, found) : part;
    }
#elif KERNEL_BYTES == 32 && KERNEL_BITS == 32
    if (size <= SHORT_LANES) /* shuffles that stay within 16 bytes are the quickest */
        return X86(permutevar)(X86(broadcast)((const __m128 *)table), (__m256i)index);
    UNROLL for (int start = 0; start < size; start += LANES) {
        vec part = X86(permutevar8x32)(vec_load(table + start), (__m256i)index);
        found = start ? (vec)X86(blendv)(part, found, (vec)(index - start)) : part;
    }
#else
    UNROLL for (int lane = 0; lane < LANES; lane++) found[lane] = table[index[lane]];
#endif
    return found;
}

/* Four tables that share an index. AVX-512 holds whole tables in registers. Narrower vectors do better to
 * load each lane's four floats at once, from a copy in which they are neighbours. */
#define LOOKS_UP_RECORDS (KERNEL_BYTES < 64 && KERNEL_BITS == 32)
typedef struct {
    const real *tables; /* one after another, each of SPLINE_PIECES */
    short_vec records[LOOKS_UP_RECORDS ? SPLINE_PIECES : 1];
} four_tables;

INLINE void prepare_four_tables(four_tables *four, const real *tables) {
    four->tables = tables;
#if LOOKS_UP_RECORDS
    for (int i = 0; i < SPLINE_PIECES; i++)
        UNROLL for (int table = 0; table < 4; table++) four->records[i][table] =
            tables[table * SPLINE_PIECES + i];
#endif
}

INLINE void vec_lookup_four(const four_tables *four, ivec index, vec found[4]) {
#if LOOKS_UP_RECORDS
    unsigned_bits places[LANES];
    memcpy(places, &index, sizeof places);
    __asm__("" : "+m"(places)); /* reading memory is quicker than extracting lanes */
    UNROLL for (int i = 0; i < 4; i++) {
#if LANES == 4
        found[i] = four->records[places[i]];
#else
        found[i] = _mm256_set_m128(four->records[places[i + 4]], four->records[places[i]]);
#endif
    }
    vec_transpose_near(found);
#else
    UNROLL for (int table = 0; table < 4; table++) found[table] =
        vec_lookup(four->tables + table * SPLINE_PIECES, SPLINE_PIECES, index);
#endif
}

INLINE vec vec_sqrt(vec v) {
    vec root;
    for (int lane = 0; lane < LANES; lane++)
        root[lane] = sizeof(real) == 4 ? __builtin_sqrtf((float)v[lane]) : (real)__builtin_sqrt(v[lane]);
    return root;
}

/* Adding this to a small number rounds it, and leaves the integer in the low bits. */
constexpr real ROUNDER = (real_bits)3 << (MANTISSA_BITS - 1);
constexpr double LN2 = 0.693147180559945309417;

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
    vec ratio = (mantissa - 1) / (mantissa + 1), sum = {};
    UNROLL for (int term = LOG_TERMS - 1; term >= 0; term--) sum =
        sum * (ratio * ratio) + (real)(2.0 / (2 * term + 1));
    return ((vec)(exponent + (ivec)vec_splat(ROUNDER)) - ROUNDER) * (real)LN2 + ratio * sum;
}

#endif
