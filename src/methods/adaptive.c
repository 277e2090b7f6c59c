/* Maximum likelihood with each source's density learned from its samples, from a rough start. */
#include "methods/learned.h"

enum { MOST_ESCAPES = 3 };

/* What a subsample made of these is mostly chance. */
static crowd weak_sources(const learned *models) {
    const double weak_information = 1.03;
    crowd weak = {NEW(models->fit->job, bool, models->axes.rows)};
    for (int i = 0; i < models->axes.rows; i++) {
        weak.members[i] = models->crowd.members[i] || models->informations[i] < weak_information;
        weak.size += weak.members[i];
    }
    return weak;
}

static outcome solve_rung(fit *fit, const rung *rung, void *context) {
    learned *models = context;
    const crowd weak = weak_sources(models);
    const bool searches = rung->first || weak.size > 1;
    if (rung->first)
        cubica_search_any_shape(fit, rung, fit->unmixing);
    else if (searches)
        cubica_sort_crowd_by_shape(fit, rung, weak);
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
    {},
};
