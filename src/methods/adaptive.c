/* Maximum likelihood with each source's density learned from its samples, from a CuBICA start. */
#include "methods/learned.h"

static outcome solve_rung(fit *fit, const rung *rung, void *context) {
    learned *models = context;
    if (rung->first)
        cubica_search_roughly(fit, rung, fit->unmixing);
    else
        cubica_sort_crowd_by_cumulants(fit, rung, models->crowd);
    return cubica_learn_on_rung(fit, rung, models);
}

learned cubica_learn_densities(fit *fit) {
    learned models = cubica_new_learned(fit);
    cubica_climb_ladder(fit, false, solve_rung, &models);
    cubica_predict_from_models(fit, &models);
    return models;
}

static void separate(fit *fit) {
    cubica_learn_densities(fit);
}

void cubica_separate_adaptive(fit *fit) {
    cubica_separate_screened(fit, separate);
}
