/* Score functions and histograms of one source. Contracts are in kernels.h. */
#include "kernels/vec.h"

typedef struct {
    vec score, slope, loss;
    vec factor; /* the loss has log(factor) / a besides: multiplying these saves a logarithm a sample */
} score_terms;

INLINE score_terms tanh_terms(real a, vec y) {
    vec size = vec_abs(y), decay = vec_exp(-2 * a * size);
    vec magnitude = (1 - decay) / (1 + decay);
    return (score_terms){(vec)((ivec)magnitude ^ vec_sign_bit(y)), a - a * (magnitude * magnitude), size,
                         (real)0.5 + (real)0.5 * decay};
}

INLINE score_terms gauss_terms(real a, vec y) {
    vec exponent = -a / 2 * (y * y), bell = vec_exp(exponent);
    return (score_terms){y * bell, (1 + 2 * exponent) * bell, bell * (-1 / a)};
}

INLINE score_terms power_terms(real a, real b, vec y) {
    return (score_terms){y * y * (a + b * y), y * (2 * a + 3 * b * y), y * y * y * (a / 3 + b / 4 * y)};
}

INLINE score_terms spline_terms(const real *spline, vec y) {
    ivec piece = {0};
    UNROLL for (int level = 1; level < SPLINE_PIECES; level *= 2) {
        const real *knots = spline + SPLINE_TREE + level;
        piece = piece + piece - (y >= (level == 1 ? vec_splat(*knots) : vec_lookup(knots, level, piece)));
    }
    vec offset = y - vec_lookup(spline + SPLINE_ORIGIN, SPLINE_PIECES, piece);
    vec start = vec_lookup(spline + SPLINE_SCORE, SPLINE_PIECES, piece);
    vec slope = vec_lookup(spline + SPLINE_SLOPE, SPLINE_PIECES, piece);
    vec loss = vec_lookup(spline + SPLINE_LOSS, SPLINE_PIECES, piece);
    vec score = start + slope * offset;
    return (score_terms){score, slope, loss + (start + score) * ((real)0.5 * offset)};
}

INLINE score_terms terms_of(score_kind kind, const real *parameters, vec y) {
    switch (kind) {
    case SCORE_TANH:
        return tanh_terms(parameters[0], y);
    case SCORE_GAUSS:
        return gauss_terms(parameters[0], y);
    case SCORE_POWERS:
        return power_terms(parameters[0], parameters[1], y);
    default:
        return spline_terms(parameters, y);
    }
}

INLINE void score_row(score_kind kind, const real *restrict parameters, const real *y, real *restrict scores,
                      real *restrict slopes, int count, score_sums *sums) {
    enum { FACTORS = 64 }; /* this many halves do not underflow */
    vec loss = {0}, slope = {0};
    for (int start = 0; start < padded(count); start += FACTORS * LANES) {
        int stop = start + FACTORS * LANES < padded(count) ? start + FACTORS * LANES : padded(count);
        vec factors = vec_splat(1);
        for (int t = start; t < stop; t += LANES) {
            score_terms terms = terms_of(kind, parameters, vec_load(y + t));
            if (__builtin_expect(t + LANES > count, 0)) {
                ivec live = vec_first_lanes(count - t);
                terms.score = vec_keep(live, terms.score);
                terms.slope = vec_keep(live, terms.slope);
                terms.loss = vec_keep(live, terms.loss);
            }
            vec_store(scores + t, terms.score);
            if (slopes)
                vec_store(slopes + t, terms.slope);
            slope += terms.slope;
            loss += terms.loss;
            factors *= terms.factor;
        }
        if (kind == SCORE_TANH)
            loss += vec_log(factors) / parameters[0];
    }
    sums->loss += vec_sum(loss);
    sums->slope += vec_sum(slope);
}

static void score_bands(real floor, const real *y, real *scores, real *slopes, score_sums *sums) {
    for (int band = 0; band < BANDS; band += LANES) {
        vec energy = {0};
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
    _Static_assert(1 << OCTAVE_BITS == BINS_AN_OCTAVE, "bins are the mantissa's leading bits");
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
