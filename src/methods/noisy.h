/* What auto does when sensor noise, and not sampling error, limits a separation. */
#ifndef CUBICA_METHODS_NOISY_H
#define CUBICA_METHODS_NOISY_H

#include "methods/method.h"

/* Refits with one blunt score for all sources, which has nothing to gain from fitting the noise. */
fit cubica_fit_bluntly(const fit *sharp);

/* Moves each row towards the least Gaussian output near it, which is the one with the best ratio of signal to
 * noise and interference (Koldovsky and Tichavsky 2006). */
void cubica_step_towards_least_noise(const fit *fit);

/* The mean log of the outputs' distance from a Gaussian: a stand-in for their mean signal-to-noise ratio. */
double cubica_clarity(const fit *fit);

#endif
