/* Icasso's stability index (Himberg, Hyvarinen and Esposito 2004) from a block bootstrap. */
#ifndef CUBICA_MODEL_STABILITY_H
#define CUBICA_MODEL_STABILITY_H

#include "methods/method.h"

/* Refits options->bootstrap resamples. For each component: the mean similarity among its estimates, less that
 * between them and the other components' estimates. */
double *cubica_stability(const fit *fit);

#endif
