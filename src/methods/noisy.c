#include "methods/noisy.h"

#include "methods/densities.h"

fit cubica_fit_bluntly(const fit *sharp) {
    fit blunt = *sharp;
    blunt.unmixing = cubica_identity(sharp->job, sharp->unmixing.rows);
    double tolerance = 0.1 * sampling_error(&blunt.input.white);
    cubica_fit_fixed_density(&blunt, &(fixed_density){NULL, true, true, LARGEST_GRADIENT, tolerance});
    return blunt;
}

/* Of tanh, for outputs of unit variance. */
static score_pass_sums blunt_means(const fit *fit) {
    cubica_unit_variance(fit->job, fit->unmixing, fit->input.covariance);
    scores tanh = cubica_fixed_scores(fit, NULL);
    matrix means = cubica_score_means(fit->job, &fit->input.white, &tanh,
                                      &(pass){PASS_SCORE, .unmixing = fit->unmixing});
    return cubica_score_sums(means.values, 0, fit->unmixing.rows);
}

/* One step of one-unit FastICA from uncorrelated sources. It is kept short, or a weak source would run into a
 * strong one. */
void cubica_step_towards_least_noise(const fit *fit) {
    const double longest = 0.3, chance = 2 * sampling_error(&fit->input.white);
    score_pass_sums means = blunt_means(fit);
    for (int i = 0; i < fit->unmixing.rows; i++) {
        matrix row = matrix_rows(means.gradient, i, 1);
        double gap = row.values[i] - means.slopes.values[i];
        row.values[i] = 0;
        cubica_scale(row, gap / (square(gap) + square(chance))); /* a Gaussian row has nowhere to go */
        cubica_scale(row, longest / fmax(sqrt(cubica_inner(row, row)), longest));
    }
    cubica_add_scaled(fit->unmixing, 1, cubica_times(fit->job, means.gradient, fit->unmixing));
}

double cubica_clarity(const fit *fit) {
    score_pass_sums means = blunt_means(fit);
    double sum = 0, chance = 2 * sampling_error(&fit->input.white);
    for (int i = 0; i < fit->unmixing.rows; i++)
        sum += log(fabs(means.slopes.values[i] - AT(means.gradient, i, i)) + chance);
    return sum / fit->unmixing.rows;
}
