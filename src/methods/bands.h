/* The time-frequency model of a source: a variance for each band of each tile's cosine coefficients. */
#ifndef CUBICA_METHODS_BANDS_H
#define CUBICA_METHODS_BANDS_H

#include "methods/method.h"

/* Gives this model to the sources `in_bands`, each with a floor above its noise. They have unit variance. */
void cubica_learn_floors(const fit *fit, const dataset *data, const bool *in_bands, const scores *scores);

/* What the time-frequency model sees in the sources of fit->unmixing, at unit variance. */
typedef struct {
    double *gains;      /* the entropy that it saves each source, beyond chance */
    double least_noise; /* the variance of the quiet tiles, in the source where that is least */
} band_survey;

/* `freedom` is how many sources were turned to find such structure, and so may have found some by chance. */
band_survey cubica_survey_bands(const fit *fit, int freedom);

#endif
