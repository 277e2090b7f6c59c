/* A. Hyvarinen, "Fast and robust fixed-point algorithms for independent component analysis", IEEE
 * Transactions on Neural Networks 10 (1999).
 *
 * The symmetric algorithm's stable fixed points are the minima of Picard-O's loss (Ablin et al. 2018). Unless
 * a start asks for the textbook's steps, we find them by descent, which cannot oscillate or rest on a saddle.
 */
#include "methods/densities.h"

enum { MOST_STEPS = 1000, STEPS_BEFORE_DAMPING = 10 };

static void orthonormalise_against(matrix w, matrix earlier) {
    for (int i = 0; i < earlier.rows; i++)
        cubica_add_scaled(w, -cubica_inner(w, matrix_rows(earlier, i, 1)), matrix_rows(earlier, i, 1));
    cubica_normalise_rows(w);
}

/* The fixed-point step of one row, kept orthogonal to those before it, going `share` of the way. Returns the
 * full turn. */
static double deflation_step(const fit *fit, const scores *scores, int row, double share) {
    job *job = fit->job;
    const int k = fit->unmixing.rows;
    matrix w = matrix_rows(fit->unmixing, row, 1), parameters = cubica_zeros(job, 1, PROJECTION_WEIGHTS + k);
    cubica_assign(parameters, matrix_rows(scores->table, row, 1));
    cubica_assign((matrix){parameters.values + PROJECTION_WEIGHTS}, w);
    matrix next = cubica_run_pass(job, &fit->input.white, &(pass){PASS_PROJECTION, .parameters = parameters});
    next.columns = k;
    cubica_add_scaled(next, -next.values[k], w);
    cubica_check_score_means(job, next);
    orthonormalise_against(next, matrix_rows(fit->unmixing, 0, row));
    if (cubica_largest_entry(next) == 0) /* the contrast is flat, so this row is as good as any */
        return 0;
    double cosine = cubica_inner(next, w);
    cubica_scale(w, copysign(1 - share, cosine));
    cubica_add_scaled(w, share, next);
    cubica_normalise_rows(w);
    return angle_between(cosine);
}

/* Steps all rows, or for row >= 0 that one, until the turn is within the tolerance. */
static outcome iterate(const fit *fit, const scores *scores, int row, double tolerance) {
    job_mark mark = cubica_mark(fit->job);
    outcome result = {.residual = INFINITY};
    double share = 1;
    while (!result.converged && result.iterations < iterations_or(fit, MOST_STEPS)) {
        double turn = row < 0 ? cubica_fixed_point_step(fit->job, &fit->input.white, scores, fit->unmixing)
                              : deflation_step(fit, scores, row, share);
        cubica_release(fit->job, mark);
        cubica_count_step(fit->job);
        if (!follows_textbook(fit) && result.iterations >= STEPS_BEFORE_DAMPING)
            share = turn > result.residual ? fmax(0.8 * share, 0.1) : share;
        result = (outcome){result.iterations + 1, turn < tolerance, .residual = turn};
    }
    return result;
}

static void deflate(fit *fit, const scores *scores, double tolerance) {
    fit->outcome.converged = true;
    for (int row = 0; row < fit->unmixing.rows; row++) {
        orthonormalise_against(matrix_rows(fit->unmixing, row, 1),
                               matrix_rows(fit->unmixing, 0, follows_textbook(fit) ? 0 : row));
        outcome own = iterate(fit, scores, row, tolerance);
        fit->outcome =
            (outcome){MAX(own.iterations, fit->outcome.iterations), own.converged && fit->outcome.converged,
                      .residual = fmax(own.residual, fit->outcome.residual)};
    }
}

static void separate(fit *fit) {
    const char *nonlinearity = fit->options->nonlinearity;
    const bool deflation = is_choice(fit->options->algorithm, "deflation");
    double tolerance =
        tolerance_or(fit, fmin(0.01, 0.3 * sqrt(fit->unmixing.rows) * sampling_error(&fit->input.white)));
    if (!deflation && !follows_textbook(fit)) {
        cubica_fit_fixed_density(fit,
                                 &(fixed_density){nonlinearity, true, true, LONGEST_TURN, tolerance, true});
        return;
    }
    scores scores = cubica_fixed_scores(fit, nonlinearity);
    cubica_start_on_subsample(fit);
    cubica_keep_resident(fit->job, &fit->input.white, TIME);
    if (deflation) {
        deflate(fit, &scores, tolerance);
        predict_from_scores(fit, &scores, DEFLATED);
    } else {
        fit->unmixing = cubica_orthonormalised(fit->job, fit->unmixing);
        fit->outcome = iterate(fit, &scores, -1, tolerance);
    }
}

const method cubica_fastica_methods[] = {
    {{"fastica", "FastICA, symmetric or by deflation"}, "algorithm nonlinearity " DROP_IN_OPTIONS, separate},
    {},
};
