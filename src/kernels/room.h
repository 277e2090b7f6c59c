/* The inner loops of convolutive separation. Each lane is one frequency bin, and bins never meet: a kernel
 * given `bins` reads and writes padded(bins) of them in each row, whatever the padding holds.
 *
 * A matrix for each bin is a tile with rows 2 (i columns + j) and the next for entry (i, j)'s real and
 * imaginary parts. None has more than MAX_MICROPHONES columns. */
#ifndef CUBICA_KERNELS_ROOM_H
#define CUBICA_KERNELS_ROOM_H

#include "kernels/kernels.h"

enum { MAX_MICROPHONES = 8 };

/* The share of a covariance's trace that is added to its diagonal, to stay positive despite rounding; and
 * what is added besides, for bins that are empty. */
constexpr double COVARIANCE_LOADING = 1e-6;
constexpr double COVARIANCE_FLOOR = 1e-12;

/* Tiles with a row for each frame. Complex channel c takes planes 2c and 2c + 1. */
typedef struct {
    tile first;
    ptrdiff_t stride; /* bytes from one plane to the next */
} planes;

static inline tile plane(planes all, int index) {
    return (tile){(char *)all.first.values + index * all.stride, all.first.stride};
}

struct room_kernels {
    /* out = matrix in, for complex channels. `out` may be `in`. */
    void (*mix)(tile matrix, int rows, int columns, planes in, planes out, int frames, int bins);
    /* out = |filter x|^2 weights^2, for a filter of 1 x channels. */
    void (*weighted_power)(tile filter, int channels, planes x, tile weights, tile out, int frames, int bins);
    /* v <- 1 / (v + floor) */
    void (*reciprocal)(tile v, double floor, int frames, int bins);
    /* For each of `count` real planes of weights, the mean over frames of weight x x^H, loaded as above.
     * The channels x channels matrices follow each other in `out`. */
    void (*covariances)(planes x, int channels, planes weights, int count, int frames, int bins, tile out);
    /* Lowers sum_i w_i V_i w_i^H - log |det W|^2 over the rows w_i of W = `unmixing`, by replacing each pair
     * of rows in turn with their best two combinations. V_i is matrix min(i, count - 1) of `covariances`. */
    void (*sweep)(tile covariances, int count, tile unmixing, int channels, int bins);
};

#endif
