/* The fixed scores of FastICA, Infomax and Picard, and the choice of each source's sign. */
#ifndef CUBICA_METHODS_DENSITIES_H
#define CUBICA_METHODS_DENSITIES_H

#include "methods/search.h"

#define DROP_IN_OPTIONS "start whiten centre canonical score alpha"

typedef struct {
    const char *name; /* a density or a nonlinearity; null for tanh */
    bool orthogonal, extended;
    residual_kind residual;
    double tolerance; /* on all samples */
    bool last_step;
} fixed_density;

/* The same score for every source, with weights of 1. */
scores cubica_fixed_scores(const fit *fit, const char *name);

void cubica_fit_fixed_density(fit *fit, const fixed_density *density);

#endif
