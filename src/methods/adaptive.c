/* Maximum likelihood with each source's density learned from its samples, from a CuBICA start. */
#include "methods/learned.h"

static outcome solve_rung(fit *fit, const rung *rung, void *context) {
    cubica_start_on_rung(fit, rung);

    return cubica_learn_on_rung(fit, rung, context);
}

learned cubica_learn_densities(fit *fit) {
    learned models = cubica_new_learned(fit);
    cubica_climb_ladder(fit, false, solve_rung, &models);
    predict_from_scores(fit, &models.scores, UNCONSTRAINED);
    return models;
}

static void separate(fit *fit) {
    cubica_learn_densities(fit);
}

void cubica_separate_adaptive(fit *fit) {
    cubica_separate_screened(fit, separate);
}
