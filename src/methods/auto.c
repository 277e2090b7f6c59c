/* The default: the adaptive fit, refined with time-frequency models where the data support them. */
#include "methods/bands.h"
#include "methods/learned.h"
#include "methods/noisy.h"

/* Time structure needs at least this many tiles to be told from chance. */
enum { FEWEST_TILES = 4 };

enum { TRIAL_STEPS = 40 };

/* Two fits of a true model disagree by about 0.7; see `disagreement`. */
static const double MOST_DISAGREEMENT = 2.5, LEAST_DISAGREEMENT_FROM_NOISE = 1.5;

static const double RESOLVED_LEAK = 0.003;

/* In dB of predicted SIR: a gain that no false model shows, and a source that is separated at all. */
static const double DECISIVE_GAIN = 15, SEPARATED = 15;

/* Gives the time-frequency model to each source that it describes clearly better than its density does.
 * Returns how many sources changed their model. */
static int choose_models(band_survey bands, learned *models) {
    const double gaussian_entropy = log(2 * M_PI * M_E) / 2;
    int changed = 0;
    for (int i = 0; i < models->axes.rows; i++) {
        bool better = bands.gains[i] > 1.5 * fmax(gaussian_entropy - models->entropies[i], 0);
        changed += better != models->in_bands[i];
        models->in_bands[i] = better;
    }
    return changed;
}

/* If the sources are independent, both fits estimate the same matrix, and differ by no more than their
 * sampling errors (Hausman 1978). Returns a typical ratio of the two, squared, over the pairs that the first
 * fit could tell apart. */
static double disagreement(const fit *first, const fit *second) {
    job *job = first->job;
    cubica_unit_variance(job, first->unmixing, first->input.covariance);
    matrix change = cubica_times(job, second->unmixing, cubica_inverse(job, first->unmixing));
    cubica_normalise_rows(change);
    double sum = 0, pairs = 0;
    for (int row = 0; row < change.rows; row++) {
        int i = 0; /* the first fit's source that this row is most like */
        for (int j = 0; j < change.rows; j++)
            i = fabs(AT(change, row, j)) > fabs(AT(change, row, i)) ? j : i;
        double own_leak = pow(10, -predicted_sir(second->leaks, row) / 10) / change.rows;
        for (int j = 0; j < change.rows; j++)
            if (i != j && AT(first->leaks, i, j) < RESOLVED_LEAK) {
                sum += log1p(square(AT(change, row, j)) / (AT(first->leaks, i, j) + own_leak));
                pairs++;
            }
    }
    return pairs > 0 ? exp(sum / pairs) - 1 : 0;
}

/* The mean over sources of the predicted SIR, in dB. */
static double mean_sir(matrix leaks) {
    double sum = 0;
    for (int i = 0; i < leaks.rows; i++)
        sum += predicted_sir(leaks, i);
    return sum / leaks.rows;
}

static bool all_separated(matrix leaks) {
    for (int i = 0; i < leaks.rows; i++)
        if (predicted_sir(leaks, i) < SEPARATED)
            return false;
    return true;
}

static void adopt(fit *fit, const struct fit *trial, const char *name) {
    int earlier_steps = fit->outcome.iterations;
    *fit = *trial;
    fit->outcome.iterations += earlier_steps;
    fit->chosen = name;
}

/* Where every output has a floor of noise, sharp densities may gain by giving the noise an output of its own,
 * at the price of merging two sources. The fit then disagrees with a blunt one, whose outputs are clearer. */
static bool prefer_blunt_fit(fit *fit, band_survey bands) {
    const double audible_noise = 2e-4, clear_gain = 0.1, marked_structure = 0.02;
    bool has_quiet_tiles = false;
    for (int i = 0; i < fit->unmixing.rows; i++)
        has_quiet_tiles |= bands.gains[i] > marked_structure;
    if (!has_quiet_tiles || bands.least_noise < audible_noise || mean_sir(fit->leaks) < SEPARATED)
        return false;
    struct fit blunt = cubica_fit_bluntly(fit);
    if (!all_separated(blunt.leaks) || disagreement(&blunt, fit) < LEAST_DISAGREEMENT_FROM_NOISE)
        return false;
    cubica_step_towards_least_noise(&blunt);
    if (cubica_clarity(&blunt) < cubica_clarity(fit) + clear_gain)
        return false;
    adopt(fit, &blunt, "picard");
    cubica_remark(fit->remarks, NULL,
                  "auto chose picard, with a step towards the least noise: sensor noise limits "
                  "this separation, and learned densities would fit the noise");
    return true;
}

/* Returns the gain in predicted SIR if the data support the trial; if not, 0 or, for a disagreement, -1. */
static double support_for(const fit *trial, const fit *first) {
    double gain = mean_sir(trial->leaks) - mean_sir(first->leaks);
    if (gain <= 0)
        return 0;
    return gain > DECISIVE_GAIN || disagreement(first, trial) < MOST_DISAGREEMENT ? gain : -1;
}

/* A false model converges slowly, so it is judged after a few steps as well as at the end. */
static void try_bands(fit *fit, learned *models) {
    const int most_steps = models->most_steps, freedom = models->crowd.size;
    struct fit trial = *fit;
    trial.unmixing = cubica_clone(fit->job, fit->unmixing);
    models->fit = &trial;
    models->most_steps = MIN(most_steps, TRIAL_STEPS);
    cubica_learn_with_bands(&trial, models);
    models->most_steps = most_steps;
    double gain = support_for(&trial, fit);
    if (gain > 0 &&
        (choose_models(cubica_survey_bands(&trial, freedom), models) > 0 || !trial.outcome.converged)) {
        cubica_learn_with_bands(&trial, models);
        gain = support_for(&trial, fit);
    }
    models->fit = fit;
    if (gain > 0) {
        adopt(fit, &trial, "spectral");
        cubica_remark(fit->remarks, NULL,
                      "auto chose spectral: time-frequency models raise the predicted SIR by %.0f dB", gain);
    } else {
        cubica_remark(fit->remarks, NULL, "auto chose adaptive: time-frequency models %s",
                      gain < 0 ? "disagree with it by more than its sampling error"
                               : "predict no better separation");
    }
}

static void choose(fit *fit, learned *models) {
    if (fit->unmixing.rows > 1 && dataset_samples(&fit->input.white) >= (int64_t)FEWEST_TILES * TILE) {
        /* Mixtures of many spectra are all but white, and their rotation is arbitrary so far. */
        if (models->crowd.size > 0)
            cubica_sort_crowd_by_lags(fit, models->crowd);
        band_survey bands = cubica_survey_bands(fit, models->crowd.size);
        if (prefer_blunt_fit(fit, bands))
            return;
        if (choose_models(bands, models) > 0) {
            try_bands(fit, models);
            return;
        }
    }
    cubica_remark(
        fit->remarks, NULL,
        "auto chose adaptive: no source shows more structure in time and frequency than in its density");
}

static void warn_if_convolutive(const fit *fit) {
    if (cubica_looks_convolutive(fit->job, fit->input.white.x))
        cubica_remark(fit->remarks, "convolutive",
                      "the sources seem to reach the channels with delays or echoes, as in a room, "
                      "which no instantaneous method can undo; use the method ilrma (in Python, cubica.IVA)");
}

static void separate(fit *fit) {
    learned models = cubica_learn_densities(fit);
    fit->chosen = "adaptive";
    choose(fit, &models);
    warn_if_convolutive(fit);
}

void cubica_separate_auto(fit *fit) {
    cubica_separate_screened(fit, separate);
}
