/* Sources whose densities show no more than a search finds in mixtures of Gaussians. */
#ifndef CUBICA_METHODS_CROWD_H
#define CUBICA_METHODS_CROWD_H

#include "methods/search.h"

/* Fewer sources have too little freedom to mislead or to delay a fit. */
enum { SMALLEST_CROWD = 8 };

typedef struct {
    bool *members;
    int size;
} crowd;

/* `evidence` is each source's log likelihood ratio to a Gaussian. */
void cubica_find_crowd(const double *evidence, int sources, crowd *found);

/* These turn the members' rows of fit->unmixing among themselves: towards sources that more samples show not
 * to be Gaussian after all, or towards those that differ in their spectra or their changes of power. */
void cubica_sort_crowd_by_shape(const fit *fit, const rung *rung, crowd crowd);
void cubica_sort_crowd_by_lags(const fit *fit, crowd crowd);

#endif
