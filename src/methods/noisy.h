/* Separation under sensor noise. The unmixing spreads that noise over all outputs, and a likelihood that
 * takes them to be independent bends to undo this. Where sources have pauses or gaps in their spectra the
 * noise can be measured, and allowed for. */
#ifndef CUBICA_METHODS_NOISY_H
#define CUBICA_METHODS_NOISY_H

#include "methods/method.h"

/* The covariance of the white data where all sources are quiet; or null values, if that is rather the
 * sources' own floor, which is correlated among the channels and not among the outputs. */
matrix cubica_find_sensor_noise(const fit *fit);

/* Refits with time-frequency models, and leaves the outputs that are nearest to the sources in mean square.
 * False if that breaks down or does not converge. */
bool cubica_separate_from_noise(fit *fit, matrix noise);

/* How far the outputs are from Gaussian, as a mean of logarithms. */
double cubica_clarity(const fit *fit);

#endif
