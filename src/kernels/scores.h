/* Score functions and histograms of one source. Contracts are in kernels.h. */
#include "kernels/vec.h"

/* Vectors scored side by side. One alone would leave the core waiting on its long chain of steps. */
enum { ABREAST = REGISTERS / 4 };

typedef struct {
    vec score, slope, loss;
    vec excess; /* the loss has -log(1 + excess) / a besides: multiplying these saves a logarithm a sample */
} score_terms;

/* tanh(a |y|) = (1 - d) / (1 + d), with d = exp(-2 a |y|) = 2^n 2^r. Pade's approximant of 2^r is
 * (even + odd) / (even - odd), whose division merges with the other. */
INLINE void find_tanh_sizes(real a, const real *y, int vectors, vec *sizes) {
    typedef unsigned_bits uvec __attribute__((vector_size(KERNEL_BYTES)));
    const real rate = a * (real)(-2 / LN2);
    vec shifted[ABREAST], r[ABREAST], above[ABREAST], below[ABREAST];
    UNROLL for (int v = 0; v < vectors; v++) {
        r[v] = vec_min(vec_abs(vec_load(y + v * LANES)), vec_splat(30 / a));
        shifted[v] = vec_pin(r[v] * rate + ROUNDER);
    }
    UNROLL for (int v = 0; v < vectors; v++) r[v] = vec_pin(r[v] * rate - (shifted[v] - ROUNDER));
    UNROLL for (int v = 0; v < vectors; v++) {
        vec parts[2] = {};
        double coefficient = 1;
        UNROLL for (int k = PADE_ORDER; k >= 0; k--) {
            parts[k % 2] = k >= PADE_ORDER - 1 ? vec_splat((real)coefficient)
                                               : parts[k % 2] * (r[v] * r[v]) + (real)coefficient;
            coefficient *= k * (2 * PADE_ORDER - k + 1) / (LN2 * (PADE_ORDER - k + 1));
        }
        below[v] = vec_pin(parts[0] - r[v] * parts[1]);
        above[v] = vec_pin((vec)((uvec)(parts[0] + r[v] * parts[1]) + ((uvec)shifted[v] << MANTISSA_BITS)));
    }
    UNROLL for (int v = 0; v < vectors; v++) sizes[v] =
        vec_pin((below[v] - above[v]) / (below[v] + above[v]));
}

/* The slope lacks its factor a. */
INLINE score_terms tanh_terms(vec y, vec size) {
    return (score_terms){(vec)((ivec)size ^ vec_sign_bit(y)), 1 - size * size, vec_abs(y), size};
}

INLINE score_terms gauss_terms(real a, vec y) {
    vec exponent = -a / 2 * (y * y), bell = vec_exp(exponent);
    return (score_terms){y * bell, (1 + 2 * exponent) * bell, bell * (-1 / a)};
}

INLINE score_terms power_terms(real a, real b, vec y) {
    return (score_terms){y * y * (a + b * y), y * (2 * a + 3 * b * y), y * y * y * (a / 3 + b / 4 * y)};
}

INLINE void find_pieces(const real *spline, const real *y, int vectors, ivec *pieces) {
    UNROLL for (int level = 1; level < SPLINE_PIECES; level *= 2) {
        const real *knots = spline + SPLINE_TREE + level;
        UNROLL for (int v = 0; v < vectors; v++) {
            vec knot = level == 1 ? vec_splat(*knots) : vec_lookup(knots, level, pieces[v]);
            pieces[v] = vec_count(pieces[v] + pieces[v], vec_load(y + v * LANES), knot);
        }
    }
}

INLINE score_terms spline_terms(const four_tables *spline, vec y, ivec piece) {
    vec found[4]; /* in the order of the tables from SPLINE_ORIGIN on */
    vec_lookup_four(spline, piece, found);
    vec offset = y - found[0], loss = found[1], start = found[2], slope = found[3];
    vec score = start + slope * offset;
    return (score_terms){score, slope, loss + (start + score) * ((real)0.5 * offset)};
}

INLINE score_terms terms_of(score_kind kind, const real *parameters, const four_tables *spline, vec y,
                            vec tanh_size, ivec piece) {
    switch (kind) {
    case SCORE_TANH:
        return tanh_terms(y, tanh_size);
    case SCORE_GAUSS:
        return gauss_terms(parameters[0], y);
    case SCORE_POWERS:
        return power_terms(parameters[0], parameters[1], y);
    default:
        return spline_terms(spline, y, piece);
    }
}

typedef struct {
    vec loss, slope, factors;
} running_sums;

/* Of the `vectors` from t on, only the first `live` samples count. */
INLINE void score_vectors(score_kind kind, const real *restrict parameters, const four_tables *spline,
                          const real *y, real *restrict scores, real *restrict slopes, int t, int vectors,
                          int live, running_sums *sums) {
    ivec pieces[ABREAST] = {};
    vec tanh_sizes[ABREAST] = {};
    if (kind == SCORE_TANH)
        find_tanh_sizes(parameters[0], y + t, vectors, tanh_sizes);
    if (kind == SCORE_SPLINE)
        find_pieces(parameters, y + t, vectors, pieces);
    UNROLL for (int v = 0; v < vectors; v++, t += LANES) {
        score_terms terms = terms_of(kind, parameters, spline, vec_load(y + t), tanh_sizes[v], pieces[v]);
        if (live < vectors * LANES) {
            ivec mask = vec_first_lanes(live - v * LANES);
            terms = (score_terms){vec_keep(mask, terms.score), vec_keep(mask, terms.slope),
                                  vec_keep(mask, terms.loss), vec_keep(mask, terms.excess)};
        }
        vec_store(scores + t, terms.score);
        if (slopes)
            vec_store(slopes + t, kind == SCORE_TANH ? parameters[0] * terms.slope : terms.slope);
        sums->slope += terms.slope;
        sums->loss += terms.loss;
        sums->factors += sums->factors * terms.excess;
    }
}

INLINE void score_row(score_kind kind, const real *restrict parameters, const real *y, real *restrict scores,
                      real *restrict slopes, int count, score_sums *sums) {
    enum { FACTORS = 64, GROUP = ABREAST * LANES }; /* that many twos do not overflow */
    running_sums running = {};
    four_tables spline;
    if (kind == SCORE_SPLINE)
        prepare_four_tables(&spline, parameters + SPLINE_ORIGIN);
    for (int t = 0; t < padded(count);) {
        int stop = t + FACTORS * LANES < padded(count) ? t + FACTORS * LANES : padded(count);
        running.factors = vec_splat(1);
        for (; !slopes && t < stop && t + GROUP <= count; t += GROUP)
            score_vectors(kind, parameters, &spline, y, scores, nullptr, t, ABREAST, GROUP, &running);
        for (; slopes && t < stop && t + GROUP <= count; t += GROUP)
            score_vectors(kind, parameters, &spline, y, scores, slopes, t, ABREAST, GROUP, &running);
        for (; t < stop; t += LANES)
            score_vectors(kind, parameters, &spline, y, scores, slopes, t, 1, count - t, &running);
        if (kind == SCORE_TANH)
            running.loss -= vec_log(running.factors) * (1 / parameters[0]);
    }
    sums->loss += vec_sum(running.loss);
    sums->slope += vec_sum(running.slope) * (kind == SCORE_TANH ? parameters[0] : 1);
}

static void score_bands(real floor, const real *y, real *scores, real *slopes, score_sums *sums) {
    for (int band = 0; band < BANDS; band += LANES) {
        vec energy = {};
        for (int t = band; t < TILE; t += BANDS)
            energy += vec_load(y + t) * vec_load(y + t);
        vec variance = energy / (real)BAND_WIDTH + floor, weight = 1 / variance;
        vec slope = weight - energy * weight * weight * (real)(2.0 / (BAND_WIDTH * BAND_WIDTH));
        for (int t = band; t < TILE; t += BANDS) {
            vec_store(scores + t, vec_load(y + t) * weight);
            if (slopes)
                vec_store(slopes + t, slope);
        }
        sums->loss += BAND_WIDTH / 2.0 * vec_sum(vec_log(variance));
        sums->slope += BAND_WIDTH * (double)vec_sum(slope);
    }
}

static void score(score_kind kind, const void *parameters, const void *y, void *scores, void *slopes,
                  int count, score_sums *sums) {
    if (kind == SCORE_TANH)
        score_row(SCORE_TANH, parameters, y, scores, slopes, count, sums);
    else if (kind == SCORE_GAUSS)
        score_row(SCORE_GAUSS, parameters, y, scores, slopes, count, sums);
    else if (kind == SCORE_POWERS)
        score_row(SCORE_POWERS, parameters, y, scores, slopes, count, sums);
    else if (kind == SCORE_SPLINE)
        score_row(SCORE_SPLINE, parameters, y, scores, slopes, count, sums);
    else
        score_bands(*(const real *)parameters, y, scores, slopes, sums);
}

/* A float's bits rise evenly within each octave, so they are the bin. */
static void histogram(const void *y, int count, double centre, double scale, double *counts) {
    enum { MIDDLE = HISTOGRAM_BINS / 2, OCTAVE_BITS = 6 };
    static_assert(1 << OCTAVE_BITS == BINS_AN_OCTAVE, "bins are the mantissa's leading bits");
    const vec outermost = vec_splat((real)((1 << MIDDLE / BINS_AN_OCTAVE) - 1));
    real_bits bins[TILE];
    for (int t = 0; t < count; t += LANES) {
        vec u = (vec_load((const real *)y + t) - (real)centre) * (real)(1 / scale);
        ivec outwards = (ivec)vec_min(1 + vec_abs(u), outermost) - (ivec)vec_splat(1);
        ivec bin = MIDDLE + ((outwards >> (MANTISSA_BITS - OCTAVE_BITS)) ^ (u < 0));
        memcpy(bins + t, &bin, sizeof bin);
    }
    for (int t = 0; t < count; t++)
        counts[bins[t]]++;
}
