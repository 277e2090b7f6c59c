#include "methods/noisy.h"

#include "methods/bands.h"
#include "methods/densities.h"

enum { NOISE_ROUNDS = 4, MOST_STEPS = 40 };

/* However noisy a direction is, a little of it counts as signal, which keeps the outputs distinct. */
constexpr double MOST_NOISE = 0.97;

/* Quiet bands hold little but noise, so a floor on each variance takes their weight away. */
constexpr double FLOOR_OVER_NOISE = 20;

/* The first is a share of the mean slope, and keeps a very noisy output from leaping. */
constexpr double LEAST_CURVATURE = 0.003;
constexpr double LONGEST_STEP = 0.3;

/* The mean covariance of the bands that are quiet, as measured against `noise`. Even a little padding would
 * make a last tile the quietest. */
static matrix covariance_of_quiet_bands(const fit *fit, matrix noise) {
    job *job = fit->job;
    const int k = noise.rows;
    const dataset *data = &fit->input.white;
    pass request = {PASS_QUIET, .domain = COSINE, cubica_symmetric_power(job, noise, -0.5),
                    .groups = &(cubica_span){0, dataset_samples(data) / TILE * TILE}, 1};
    matrix sums = {cubica_run_pass(job, data, &request).values, k, k};
    /* The weights favour bands that are quiet by chance, by this much for Gaussian noise. */
    const double degrees = BAND_WIDTH * k, bias = (degrees - 2 * QUIET_POWER) / degrees;
    cubica_scale(sums, 1 / (sums.values[k * k] * bias));
    return cubica_congruent(job, cubica_symmetric_power(job, noise, 0.5), sums);
}

static double largest_correlation(matrix covariance) {
    double largest = 0;
    for (int i = 0; i < covariance.rows; i++)
        for (int j = 0; j < i; j++) /* fmax passes over the NaN of a flat channel */
            largest =
                fmax(largest, fabs(AT(covariance, i, j)) / sqrt(AT(covariance, i, i) * AT(covariance, j, j)));
    return largest;
}

matrix cubica_find_sensor_noise(const fit *fit) {
    job *job = fit->job;
    matrix noise = fit->input.covariance;
    for (int round = 0; round < NOISE_ROUNDS; round++)
        noise = covariance_of_quiet_bands(fit, noise);
    /* These limits did best on mixtures of recorded sounds, which have floors of their own too. */
    const double by_chance = 0.1 + 12 * sampling_error(&fit->input.white);
    double in_channels = largest_correlation(cubica_congruent(job, fit->input.colouring, noise));
    double in_outputs = largest_correlation(cubica_congruent(job, fit->unmixing, noise));
    if (!(cubica_largest_entry(noise) > 0) || in_channels > 0.8 ||
        in_outputs < fmax(in_channels / 2, by_chance))
        return (matrix){};
    decomposition eigen = cubica_eigensystem(job, noise);
    for (int i = 0; i < noise.rows; i++)
        cubica_scale(matrix_rows(eigen.vectors, i, 1), sqrt(fmin(fmax(eigen.values[i], 0), MOST_NOISE)));
    return cubica_times(job, cubica_transposed(job, eigen.vectors), eigen.vectors);
}

/* By Stein's lemma, Gaussian noise adds <g_i'> noise_ij to <g_i y_j>. Without that, the mean is zero for the
 * true unmixing. Returns Newton's step towards there, pair by pair. */
static matrix newton_step(job *job, score_pass_sums means, matrix noise, const bool *pure_noise) {
    const matrix g = means.gradient, h = means.curvature, step = cubica_zeros(job, g.rows, g.rows);
    for (int i = 0; i < g.rows; i++)
        for (int j = 0; j < g.rows; j++) {
            AT(g, i, j) -= means.slopes.values[i] * AT(noise, i, j);
            AT(h, i, j) = means.slopes.values[i] * LEAST_CURVATURE +
                          fmax(AT(h, i, j) - means.slopes.values[i] * AT(noise, j, j), 0);
        }
    for (int i = 0; i < g.rows; i++)
        for (int j = 0; j < g.rows; j++) {
            if (i == j || pure_noise[i] || pure_noise[j])
                continue;
            double both = AT(h, i, j) * AT(h, j, i),
                   determinant = fmax(both - AT(g, i, i) * AT(g, j, j), both / 20);
            AT(step, i, j) = (AT(g, i, i) * AT(g, j, i) - AT(h, j, i) * AT(g, i, j)) / determinant;
        }
    return step;
}

/* More channels than sources leave outputs of nothing but noise. Taking that noise out would leave them only
 * their errors, which are copies of the sources, so they stay as they are. */
static bool *find_pure_noise(const fit *fit, matrix noise) {
    const double least_share = MOST_NOISE - 6 * sampling_error(&fit->input.white);
    const double *gains = cubica_survey_bands(fit, noise.rows - 1).gains;
    cubica_unit_variance(fit->job, fit->unmixing, fit->input.covariance);
    const matrix own_noise = cubica_congruent(fit->job, fit->unmixing, noise);
    bool *pure_noise = NEW(fit->job, bool, noise.rows);
    for (int i = 0; i < noise.rows; i++)
        pure_noise[i] = gains[i] <= 0 && AT(own_noise, i, i) > least_share;
    return pure_noise;
}

/* Leaves the sources' scores in `bands`. */
static outcome remove_bias(const fit *fit, matrix noise, const bool *pure_noise, const scores *bands) {
    job *job = fit->job;
    const dataset *data = &fit->input.white;
    const matrix unmixing = fit->unmixing;
    outcome result = {};
    job_mark mark = cubica_mark(job);
    while (!result.converged && result.iterations < iterations_or(fit, MOST_STEPS)) {
        result.iterations++;
        cubica_unit_variance(job, unmixing, fit->input.covariance);
        matrix own_noise = cubica_congruent(job, unmixing, noise);
        for (int i = 0; i < unmixing.rows; i++)
            cubica_set_score(bands, i, SCORE_BANDS, FLOOR_OVER_NOISE * AT(own_noise, i, i), 0);
        matrix means =
            cubica_score_means(job, data, bands, &(pass){PASS_SCORE, WITH_CURVATURE, .unmixing = unmixing});
        matrix step = newton_step(job, cubica_score_sums(means.values, WITH_CURVATURE, unmixing.rows),
                                  own_noise, pure_noise);
        result.residual = cubica_largest_entry(step);
        result.converged = result.residual <= tolerance_or(fit, sampling_error(data) / 10);
        cubica_add_scaled(unmixing, fmin(1, LONGEST_STEP / result.residual),
                          cubica_times(job, step, unmixing));
        cubica_release(job, mark);
        cubica_count_step(job);
    }
    return result;
}

/* Wiener's filter lets in a little of the other sources where that keeps out more noise. */
static void filter_noise(fit *fit, matrix noise, const bool *pure_noise, matrix inverse) {
    job *job = fit->job;
    matrix signal = cubica_clone(job, fit->input.covariance);
    cubica_add_scaled(signal, -1, noise);
    matrix filtered = cubica_times(job, fit->unmixing, signal);
    for (int i = 0; i < filtered.rows; i++)
        if (pure_noise[i])
            cubica_assign(matrix_rows(filtered, i, 1), matrix_rows(fit->unmixing, i, 1));
    matrix gain = cubica_times(job, filtered, inverse);
    matrix powers = cubica_times_transposed(job, filtered, fit->unmixing);
    for (int i = 0; i < gain.rows; i++)
        for (int j = 0; j < gain.rows; j++)
            if (i != j && !pure_noise[j])
                AT(fit->leaks, i, j) +=
                    square(AT(gain, i, j) / AT(gain, i, i)) * AT(powers, j, j) / AT(powers, i, i);
    fit->unmixing = filtered;
}

bool cubica_separate_from_noise(fit *fit, matrix noise) {
    cubica_keep_resident(fit->job, &fit->input.white, COSINE);
    scores bands = cubica_new_scores(fit->job, fit->unmixing.rows, 1);
    const bool *pure_noise = find_pure_noise(fit, noise);
    fit->outcome = remove_bias(fit, noise, pure_noise, &bands);
    matrix inverse = cubica_inverse(fit->job, fit->unmixing);
    if (!fit->outcome.converged || !inverse.values || !isfinite(cubica_largest_entry(inverse)))
        return false;
    predict_from_scores(fit, &bands, UNCONSTRAINED);
    filter_noise(fit, noise, pure_noise, inverse);
    return true;
}

double cubica_clarity(const fit *fit) {
    const int k = fit->unmixing.rows;
    cubica_unit_variance(fit->job, fit->unmixing, fit->input.covariance);
    scores tanh = cubica_fixed_scores(fit, nullptr);
    pass request = {PASS_SCORE, .unmixing = fit->unmixing};
    score_pass_sums means =
        cubica_score_sums(cubica_score_means(fit->job, &fit->input.white, &tanh, &request).values, 0, k);
    double sum = 0, chance = 2 * sampling_error(&fit->input.white);
    for (int i = 0; i < k; i++)
        sum += log(fabs(means.slopes.values[i] - AT(means.gradient, i, i)) + chance);
    return sum / k;
}
