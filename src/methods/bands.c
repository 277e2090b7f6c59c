#include "methods/bands.h"

#include "methods/ladder.h"

/* Below this, a band's variance is the tiles' own rounding. */
static const double LEAST_FLOOR = 1e-11;

static score_pass_sums measure_bands(job *job, const dataset *data, matrix unmixing, const double *floors,
                                     const cubica_span *span) {
    scores bands = cubica_new_scores(job, unmixing.rows, 1);
    for (int i = 0; i < unmixing.rows; i++)
        cubica_set_score(&bands, i, SCORE_BANDS, floors ? floors[i] : LEAST_FLOOR, 0);
    pass request = {PASS_SCORE, .unmixing = unmixing, .groups = span, .group_count = span != NULL};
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
    double *floors = measure_bands(job, data, unmixing, NULL, NULL).slopes.values;
    for (int i = 0; i < unmixing.rows; i++)
        floors[i] = floor_above(1 / floors[i]);
    matrix gradient = measure_bands(job, data, unmixing, floors, NULL).gradient;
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
    /* The zeros that pad a last tile would pass for structure, so it is left out unless it is the only one.
     */
    const int64_t all = dataset_samples(&fit->input.white), samples = all < TILE ? all : all - all % TILE;
    score_pass_sums means = measure_bands(job, &fit->input.white, unit, NULL, &(cubica_span){0, samples});
    const double padding = -log(fmin((double)samples / TILE, 1)) / 2;
    const double margin = (4 + 1.4 * sqrt(freedom)) * spread / sqrt((double)samples / BAND_WIDTH);
    double *gains = means.losses.values;
    for (int i = 0; i < unit.rows; i++)
        gains[i] = -gains[i] - padding - by_chance - margin;
    return (band_survey){gains, 1 / cubica_largest_entry(means.slopes)};
}
