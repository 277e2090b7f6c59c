/* Reading the histograms of PASS_HISTOGRAM and PASS_RADII. */
#ifndef CUBICA_PREPARE_HISTOGRAM_H
#define CUBICA_PREPARE_HISTOGRAM_H

#include "kernels/kernels.h"

#include <stdlib.h>

typedef struct {
    const double *counts;
    double centre, scale;
    double total;
} histogram;

/* Where a bin starts; the outermost edge for HISTOGRAM_BINS. */
static inline double bin_edge(const histogram *h, int bin) {
    int outwards = abs(bin - HISTOGRAM_BINS / 2);
    double size =
        (1 << outwards / BINS_AN_OCTAVE) * (1 + (double)(outwards % BINS_AN_OCTAVE) / BINS_AN_OCTAVE) - 1;
    return h->centre + h->scale * (bin < HISTOGRAM_BINS / 2 ? -size : size);
}

/* The bin that holds the sample with this share of all below it. */
static inline int quantile_bin(const histogram *h, double share) {
    int bin = 0;
    for (double below = h->counts[0]; bin < HISTOGRAM_BINS - 1 && (below < share * h->total || below == 0);)
        below += h->counts[++bin];
    return bin;
}

#endif
