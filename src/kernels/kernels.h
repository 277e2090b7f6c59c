/* The inner loops. Each is written once (see vec.h) and reached through a table for its instruction set
 * and precision. "Real" below means the table's precision; sums are always added to doubles.
 *
 * Unless its contract says otherwise, a kernel given `count` samples reads and writes padded(count) of them
 * in each row, and needs zeros in the padding that it reads. Rows need not be aligned, but are faster so. */
#ifndef CUBICA_KERNELS_KERNELS_H
#define CUBICA_KERNELS_KERNELS_H

#include "cubica/signals.h"

typedef enum { SINGLE, DOUBLE } precision;

enum {
    ROW_PADDING = 16, /* the most lanes of any vector */
    TILE = 512,       /* samples in a tile: the most that a kernel sums in the tile's precision */
    SPLINE_PIECES = 32,
    BAND_WIDTH = 16, /* cosine coefficients that share a variance */
    BANDS = TILE / BAND_WIDTH,
    BINS_AN_OCTAVE = 64,
    HISTOGRAM_BINS = 2 * 12 * BINS_AN_OCTAVE
};

static inline int padded(int count) {
    return (count + ROW_PADDING - 1) / ROW_PADDING * ROW_PADDING;
}

/* The rows of `a` that `gram` holds in the first-level cache. Making that many just before it takes them
 * saves a trip to the second. */
enum { GRAM_BATCH = 6 };

/* The size of the next block of at most `most`. The last two share evenly, as a thin one is slow. */
static inline int block_size(int remaining, int most) {
    return remaining <= most ? remaining : remaining < 2 * most ? (remaining + 1) / 2 : most;
}

/* Rows of reals, one a channel. */
typedef struct {
    void *values;
    ptrdiff_t stride; /* bytes */
} tile;

static inline tile tile_from(tile rows, int64_t first_row) {
    return (tile){(char *)rows.values + first_row * rows.stride, rows.stride};
}

/* A score g and its integral, the loss. Each takes the number of real parameters in its comment. */
typedef enum {
    SCORE_TANH,   /* 1: g = tanh(a y), loss = log cosh(a y) / a */
    SCORE_GAUSS,  /* 1: g = y exp(-a y^2 / 2), loss = -exp(-a y^2 / 2) / a */
    SCORE_POWERS, /* 2: g = a y^2 + b y^3 */
    SCORE_SPLINE, /* SPLINE_PARAMETERS: g is piecewise linear */
    SCORE_BANDS,  /* 1: for a whole tile from `cosine`. With v a band's mean square, g = y / (v + a) and
                   * loss = log(v + a) / 2. Its slope is the mean over the band */
} score_kind;

/* Where each table starts in SCORE_SPLINE's parameters. SPLINE_TREE holds the 31 inner knots as a heap:
 * entry 1 is the middle knot, and entry i has children 2i and 2i + 1. On a piece, with d = y - origin,
 * g = score + slope d and the loss is loss + score d + slope d^2 / 2. */
enum {
    SPLINE_TREE = 0,
    SPLINE_ORIGIN = SPLINE_PIECES,
    SPLINE_LOSS = 2 * SPLINE_PIECES,
    SPLINE_SCORE = 3 * SPLINE_PIECES,
    SPLINE_SLOPE = 4 * SPLINE_PIECES,
    SPLINE_PARAMETERS = 5 * SPLINE_PIECES
};

typedef struct {
    double loss, slope;
} score_sums;

typedef struct {
    double least, greatest;
    double least_step; /* the smallest change, zero aside, from one sample to the next; or infinity */
} extremes;

/* See linalg/fourier.h. */
typedef struct {
    int length;           /* a power of two, 32 or more */
    const double *turns;  /* cos and sin of -2 pi k / length, for k < length */
    const double *shifts; /* cos and sin of -pi k / (2 length), for k <= length / 2 */
} fourier_tables;

typedef struct room_kernels room_kernels;

typedef struct {
    const char *name;
    size_t size; /* of a real */

    /* out = matrix in, for rows x columns reals. `out` must not overlap `in`. */
    void (*product)(const void *matrix, int rows, int columns, tile in, tile out, int count);
    /* sums[i * stride + j] += a_i . b_j */
    void (*gram)(tile a, int a_rows, tile b, int b_rows, int count, double *sums, ptrdiff_t stride);
    /* The same for b = a, into rows x rows sums, of which only those with j <= i are complete. */
    void (*gram_lower)(tile a, int rows, int count, double *sums);
    /* out_i = a_i b_i, sample by sample. A stride of 0 repeats a row. */
    void (*multiply)(tile a, tile b, tile out, int rows, int count);
    /* sums[i] += the sum of row i */
    void (*row_sums)(tile a, int rows, int count, double *sums);
    /* For each sample, the sum of the rows' squares. */
    void (*square_sums)(tile a, int rows, int count, void *sums);
    /* (u, v) <- (cosine u + sine v, cosine v - sine u) */
    void (*rotate)(void *u, void *v, double cosine, double sine, int count);
    /* sums[0..3] += u^(3-k) v^k and sums[4..8] += u^(4-k) v^k */
    void (*pair_moments)(const void *u, const void *v, int count, double sums[9]);

    /* Writes g(y), and g'(y) unless `slopes` is null, and adds up the first `count` losses and slopes. */
    void (*score)(score_kind kind, const void *parameters, const void *y, void *scores, void *slopes,
                  int count, score_sums *sums);
    /* Counts the first `count` of u = (y - centre) / scale. Bins lie outwards from the middle one, evenly
     * within each octave of 1 + |u|; the outermost take all beyond. */
    void (*histogram)(const void *y, int count, double centre, double scale, double *counts);

    /* out = x scale - shift, for at most TILE samples in memory, and zeros in the padding. `scale` and
     * `shift` hold a double for each channel, or are both null. */
    void (*load)(const cubica_signals *x, const double *scale, const double *shift, tile out);
    /* Writes exactly `count` samples of each row. */
    void (*store)(tile in, int rows, int count, const cubica_buffer *out);
    /* Exactly `count` values. */
    void (*from_double)(const double *in, void *out, size_t count);
    /* Of the first `count` >= 1 samples. */
    extremes (*extremes)(const void *y, int count);

    /* Each row's length reals to its length / 2 + 1 complex bins, with zeros in their padding, and back;
     * the inverse divides by the length. Rows go through one a lane, so pass 16 or more where possible.
     * `scratch` is aligned and holds fourier_scratch_bytes(length). */
    void (*fourier)(const fourier_tables *tables, tile in, int rows, tile re, tile im, void *scratch);
    void (*inverse_fourier)(const fourier_tables *tables, tile re, tile im, int rows, tile out,
                            void *scratch);
    /* The orthonormal DCT-II of TILE samples, in place. Coefficient k lands at k / BAND_WIDTH + BANDS *
     * (k % BAND_WIDTH), so that a band's coefficients share a lane. */
    void (*cosine)(const fourier_tables *tables, tile y, int rows, void *scratch);

    const room_kernels *room;
} kernels;

static inline size_t fourier_scratch_bytes(int length) {
    return (size_t)2 * (length + 2 * ROW_PADDING) * 64;
}

/* The best table for this processor. Reads the environment, so call it once for a piece of work. */
const kernels *cubica_kernels(precision precision);

/* Tables 0, 1, ... that this processor can run, narrowest first; null past the end. */
const kernels *cubica_kernels_at(int index, precision precision);

static inline tile tile_after(const kernels *kernels, tile rows, int64_t samples) {
    return (tile){(char *)rows.values + samples * (int64_t)kernels->size, rows.stride};
}

#endif
