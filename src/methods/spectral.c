/* D.-T. Pham and J.-F. Cardoso, "Blind separation of instantaneous mixtures of nonstationary sources", IEEE
 * Transactions on Signal Processing 49 (2001): each source is Gaussian, with its own variance in each tile of
 * time and frequency. */
#include "methods/bands.h"
#include "methods/learned.h"

enum { FEWEST_STRETCHES = 128, STRETCH = 2 * TILE, GROWTH = 8 };

/* Thinning would spoil the spectra, so the subsamples here are whole stretches. */
void cubica_learn_with_bands(fit *fit, learned *models) {
    job *job = fit->job;
    dataset *whole = &fit->input.white;
    for (int count = FEWEST_STRETCHES; (int64_t)count * STRETCH * 3 <= dataset_samples(whole);
         count *= GROWTH) {
        job_mark mark = cubica_mark(job);
        const cubica_span *spans = cubica_spread_spans(job, dataset_samples(whole), count, STRETCH, TILE);
        dataset part = dataset_of(whole, cubica_select_positions(job, &whole->selected, spans, count));
        rung rung = {&part};
        if (cubica_measure_rung(fit, &rung))
            cubica_learn_on_rung(fit, &rung, models);
        cubica_release(job, mark);
    }
    fit->outcome = cubica_learn_on_rung(fit, &(rung){whole, fit->input.covariance, .last = true}, models);
    cubica_predict_from_models(fit, models);
}

static void separate(fit *fit) {
    learned models = cubica_new_learned(fit);
    for (int i = 0; i < fit->unmixing.rows; i++)
        models.in_bands[i] = true;
    cubica_sort_crowd_by_lags(fit, (crowd){models.in_bands, fit->unmixing.rows});
    cubica_learn_with_bands(fit, &models);
    const double *gains = cubica_survey_bands(fit, fit->unmixing.rows - 1).gains;
    bool *steady_and_white = NEW(fit->job, bool, fit->unmixing.rows);
    for (int i = 0; i < fit->unmixing.rows; i++)
        steady_and_white[i] = gains[i] <= 0;
    cubica_mark_featureless(fit->leaks, fit->leaks, steady_and_white);
}

const method cubica_spectral_methods[] = {
    {{"spectral", "Gaussian likelihood on time-frequency tiles"}, "", separate, .screened = true},
    {},
};
