#include "methods/bands.h"

#include "methods/ladder.h"

/* Below this, a band's variance is the tiles' own rounding. */
constexpr double LEAST_FLOOR = 1e-11;

static score_pass_sums measure_bands(job *job, const dataset *data, matrix unmixing, const double *floors) {
    scores bands = cubica_new_scores(job, unmixing.rows, 1);
    for (int i = 0; i < unmixing.rows; i++)
        cubica_set_score(&bands, i, SCORE_BANDS, floors ? floors[i] : LEAST_FLOOR, 0);
    pass request = {PASS_SCORE, .unmixing = unmixing};
    return cubica_score_sums(cubica_score_means(job, data, &bands, &request).values, 0, unmixing.rows);
}

/* The quietest tiles hold only noise, and left alone the likelihood would bend the unmixing to fit it. A
 * floor well above their level takes their weight away. Under -50 dB the bend is too slight to need much. */
static double floor_above(double noise) {
    return fmin(noise * fmin(2 + 1e5 * noise, 10), 1);
}

/* The harmonic mean of the tiles' variances, which the mean slope gives, is near that of the quietest. */
void cubica_learn_floors(const fit *fit, const dataset *data, const bool *in_bands, const scores *scores) {
    job *job = fit->job;
    const matrix unmixing = fit->unmixing;
    double *floors = measure_bands(job, data, unmixing, nullptr).slopes.values;
    for (int i = 0; i < unmixing.rows; i++)
        floors[i] = floor_above(1 / floors[i]);
    matrix gradient = measure_bands(job, data, unmixing, floors).gradient;
    for (int i = 0; i < unmixing.rows; i++)
        if (in_bands[i]) {
            cubica_set_score(scores, i, SCORE_BANDS, floors[i], 0);
            /* As if the floor grew with the source's variance. */
            scores->linear[i] = 1 - AT(gradient, i, i);
        }
}

band_survey cubica_survey_bands(const fit *fit, int freedom) {
    /* Half the expected log of a chi-square of BAND_WIDTH degrees over that number, and its spread in a band.
     */
    const double by_chance = 0.0319, spread = 0.045;
    job *job = fit->job;
    matrix unit = cubica_clone(job, fit->unmixing);
    cubica_unit_variance(job, unit, fit->input.covariance);
    score_pass_sums means = measure_bands(job, &fit->input.white, unit, nullptr);
    /* The zeros that pad the last tile lower its variances. */
    const double samples = (double)banded_samples(&fit->input.white), tiles = ceil(samples / TILE);
    const double padding = -log(samples / TILE - (tiles - 1)) / 2 / tiles;
    const double margin = (4 + 1.4 * sqrt(freedom)) * spread / sqrt(samples / BAND_WIDTH);
    double *gains = means.losses.values;
    for (int i = 0; i < unit.rows; i++)
        gains[i] = -gains[i] - padding - by_chance - margin;
    return (band_survey){gains, 1 / cubica_largest_entry(means.slopes)};
}
