/* Maximum likelihood with each source's model learned from the data: the core of adaptive, spectral and auto.
 * A source has either a density for its samples, or a variance for each tile of time and frequency. */
#ifndef CUBICA_LEARNED_H
#define CUBICA_LEARNED_H

#include "methods/ladder.h"

typedef struct {
    fit *fit;
    scores scores;
    bool *in_bands;    /* which sources have the time-frequency model */
    matrix axes;       /* of each source's histogram, for unit variance */
    double *entropies; /* of each source's samples, for unit variance, when its density was last learned */
    double allowed_information; /* of a density, in units of its histogram's scale */
    int most_steps;             /* on each rung */
    /* The blunt scores converged slowly on the first subsample, so they have a round on the next rung too. */
    bool needs_warming;
} learned;

learned cubica_new_learned(fit *fit);

/* Learns the models and improves fit->unmixing in turn. A rung_solver, whose context is a `learned`. */
outcome cubica_learn_on_rung(fit *fit, const rung *rung, void *context);

/* The whole adaptive fit, and the whole fit from there with the models that `in_bands` names. */
learned cubica_learn_densities(fit *fit);
void cubica_learn_with_bands(fit *fit, learned *models);

/* What the time-frequency model sees in the sources of fit->unmixing, at unit variance. */
typedef struct {
    double *gains;      /* the entropy that it saves each source, beyond chance */
    double least_noise; /* the variance of the quiet tiles, in the source where that is least */
} band_survey;

band_survey cubica_survey_bands(const fit *fit);

/* Runs `separate` without silence and wild samples, and then gives the sources unit variance on all. */
void cubica_separate_screened(fit *fit, void (*separate)(struct fit *fit));

#endif
