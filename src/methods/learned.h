/* Maximum likelihood with each source's model learned from the data: the core of adaptive, spectral and auto.
 * A source has either a density for its samples, or a variance for each tile of time and frequency. */
#ifndef CUBICA_METHODS_LEARNED_H
#define CUBICA_METHODS_LEARNED_H

#include "methods/crowd.h"

enum { MOST_LEARNED_STEPS = 2000 };

typedef struct {
    fit *fit;
    scores scores;
    bool *in_bands;       /* which sources have the time-frequency model */
    crowd crowd;          /* of the others */
    bool *needs_density;  /* which came out worse with that model */
    matrix axes;          /* of each source's histogram, for unit variance */
    double *entropies;    /* of each source's samples, for unit variance, when its density was last learned */
    double *informations; /* likewise */
    double allowed_information; /* of a density, in units of its histogram's scale */
    matrix lagged;              /* the covariance of the white data at lag 1; zeros until it is needed */
    int most_steps;             /* on each rung */
    /* The blunt scores converged slowly on the first subsample, so they have a round on the next rung too. */
    bool needs_warming;
    int fruitless_rounds; /* in a row on this rung, in which no source left the crowd */
} learned;

static inline int count_in_bands(const learned *l) {
    int count = 0;
    for (int i = 0; i < l->axes.rows; i++)
        count += l->in_bands[i];
    return count;
}

learned cubica_new_learned(fit *fit);

/* Learns every source's model from the outputs of fit->unmixing. Returns whether more rounds are due even if
 * the fit does not move. */
bool cubica_learn_models(learned *l, const rung *rung, bool first_round);

/* In rounds.c. Learns the models and improves fit->unmixing in turn. A rung_solver, whose context is a
 * `learned`. */
outcome cubica_learn_on_rung(fit *fit, const rung *rung, void *context);

/* Sets fit->leaks. */
void cubica_predict_from_models(fit *fit, const learned *models);

/* The whole adaptive fit, and the whole fit from there with the models that `in_bands` names. */
learned cubica_learn_densities(fit *fit);
void cubica_learn_with_bands(fit *fit, learned *models);

#endif
