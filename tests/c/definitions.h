/* The scores and the cosine transform, as plainly as they can be written. */
#ifndef TESTS_DEFINITIONS_H
#define TESTS_DEFINITIONS_H

#include "kernels/kernels.h"

#include <math.h>

typedef struct {
    double score, slope, loss;
} score_value;

/* Pieces that are 0.25 wide about zero and wider further out. The score is continuous, and so is the loss. */
static inline double example_knot(int index) {
    double steps = index - SPLINE_PIECES / 2.0;
    return steps / 4 + steps * fabs(steps) / 64;
}

static inline void example_spline(double spline[SPLINE_PARAMETERS]) {
    double score = -3, loss = 5;
    spline[SPLINE_TREE] = 0;
    for (int level = 1; level < SPLINE_PIECES; level *= 2)
        for (int i = 0; i < level; i++) {
            int knot = (2 * i + 1) * SPLINE_PIECES / (2 * level);
            spline[SPLINE_TREE + level + i] = example_knot(knot);
        }
    for (int piece = 0; piece < SPLINE_PIECES; piece++) {
        double slope = (piece * 7 % 11 - 2) / 8.0, width = example_knot(piece + 1) - example_knot(piece);
        spline[SPLINE_ORIGIN + piece] = example_knot(piece);
        spline[SPLINE_LOSS + piece] = loss;
        spline[SPLINE_SCORE + piece] = score;
        spline[SPLINE_SLOPE + piece] = slope;
        loss += score * width + slope * width * width / 2;
        score += slope * width;
    }
}

/* For any kind but SCORE_BANDS. A spline's pieces must start at their origins. */
static inline score_value score_at(score_kind kind, const double *p, double y) {
    if (kind == SCORE_TANH) {
        double g = tanh(p[0] * y), size = fabs(p[0] * y);
        return (score_value){g, p[0] * (1 - g * g), (size < 30 ? log(cosh(size)) : size - M_LN2) / p[0]};
    }
    if (kind == SCORE_GAUSS) {
        double bell = exp(-p[0] * y * y / 2);
        return (score_value){y * bell, (1 - p[0] * y * y) * bell, -bell / p[0]};
    }
    if (kind == SCORE_POWERS)
        return (score_value){p[0] * y * y + p[1] * y * y * y, 2 * p[0] * y + 3 * p[1] * y * y,
                             p[0] * y * y * y / 3 + p[1] * y * y * y * y / 4};
    int piece = 0;
    while (piece + 1 < SPLINE_PIECES && y >= p[SPLINE_ORIGIN + piece + 1])
        piece++;
    double d = y - p[SPLINE_ORIGIN + piece], g = p[SPLINE_SCORE + piece], slope = p[SPLINE_SLOPE + piece];
    return (score_value){g + slope * d, slope, p[SPLINE_LOSS + piece] + g * d + slope * d * d / 2};
}

/* SCORE_BANDS at place t of a tile. */
static inline score_value band_score_at(double floor, const double y[TILE], int t) {
    double variance = floor, slope = 0;
    for (int member = t % BANDS; member < TILE; member += BANDS)
        variance += y[member] * y[member] / BAND_WIDTH;
    for (int member = t % BANDS; member < TILE; member += BANDS)
        slope += (1 - 2 * y[member] * y[member] / BAND_WIDTH / variance) / variance / BAND_WIDTH;
    return (score_value){y[t] / variance, slope, log(variance) / 2};
}

/* In the order of the `cosine` kernel. */
static inline void cosine_transform(const double in[TILE], double out[TILE]) {
    double wave[4 * TILE];
    for (int i = 0; i < 4 * TILE; i++)
        wave[i] = cos(M_PI * i / (2 * TILE));
    for (int k = 0; k < TILE; k++) {
        double sum = 0;
        for (int t = 0; t < TILE; t++)
            sum += in[t] * wave[(2 * t + 1) * k % (4 * TILE)];
        out[k / BAND_WIDTH + BANDS * (k % BAND_WIDTH)] = sum * sqrt((k ? 2.0 : 1.0) / TILE);
    }
}

static inline int histogram_bin(double u) {
    int octave = (int)floor(log2(fmin(1 + fabs(u), 1e9))), middle = HISTOGRAM_BINS / 2;
    double within = floor(((1 + fabs(u)) / exp2(octave) - 1) * BINS_AN_OCTAVE);
    int outwards = (int)fmin(octave * BINS_AN_OCTAVE + within, middle - 1);
    return u < 0 ? middle - 1 - outwards : middle + outwards;
}

#endif
