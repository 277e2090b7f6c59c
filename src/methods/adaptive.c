/* Maximum likelihood with each source's density learned from its samples, from a CuBICA start. */
#include "methods/learned.h"

enum { MOST_ESCAPES = 3 };

static outcome solve_rung(fit *fit, const rung *rung, void *context) {
    learned *models = context;
    const bool searches = rung->first || models->crowd.size > 0;
    if (rung->first)
        cubica_search_any_shape(fit, rung, fit->unmixing);
    else if (searches)
        cubica_sort_crowd_by_shape(fit, rung, models->crowd);
    outcome result = cubica_learn_on_rung(fit, rung, models);
    for (int escapes = 0; searches && escapes < MOST_ESCAPES && cubica_turn_stuck_pairs(fit, rung); escapes++)
        result = cubica_learn_on_rung(fit, rung, models);
    return result;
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

const method cubica_adaptive_methods[] = {
    {{"adaptive", "likelihood with each source's density learned from the data"},
     "",
     separate,
     .screened = true},
    {{0}},
};
