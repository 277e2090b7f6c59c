/* The default: the adaptive fit, refined with time-frequency models where the data support them. */
#include "methods/bands.h"
#include "methods/learned.h"
#include "methods/noisy.h"
#include "methods/search.h"

/* Time structure needs at least this many tiles to be told from chance. */
enum { FEWEST_TILES = 4 };

enum { TRIAL_STEPS = 40, MOST_TRIALS = 3 };

/* Two fits of a true model disagree by about 0.7; see `disagreement`. */
constexpr double MOST_DISAGREEMENT = 2.5;

constexpr double RESOLVED_LEAK = 0.003;

/* In dB of predicted SIR: a gain that no false model shows, gains beyond the prediction's error for the mean
 * source and for any one, and what a fit of mere noise can reach. */
constexpr double DECISIVE_GAIN = 15;
constexpr double CLEAR_GAIN = 3;
constexpr double CLEAR_GAIN_OF_ONE = 9;
constexpr double SIR_BY_CHANCE = 10;

static double negentropy(const learned *models, int source) {
    return fmax(log(2 * M_PI * M_E) / 2 - models->entropies[source], 0);
}

/* Gives the time-frequency model to each source that it describes clearly better than its density does.
 * Returns how many sources changed their model. */
static int choose_models(band_survey bands, learned *models) {
    int changed = 0;
    for (int i = 0; i < models->axes.rows; i++) {
        bool better = !models->needs_density[i] && bands.gains[i] > 1.5 * negentropy(models, i);
        changed += better != models->in_bands[i];
        models->in_bands[i] = better;
    }
    return changed;
}

/* The second fit's sources in terms of the first's, in rows of length 1. */
static matrix change_between(const fit *first, const fit *second) {
    job *job = first->job;
    cubica_unit_variance(job, first->unmixing, first->input.covariance);
    matrix change = cubica_times(job, second->unmixing, cubica_inverse(job, first->unmixing));
    cubica_normalise_rows(change);
    return change;
}

/* If the sources are independent, both fits estimate the same matrix, and differ by no more than their
 * sampling errors (Hausman 1978). Returns a typical ratio of the two, squared, over the pairs that the first
 * fit could tell apart. */
static double disagreement(const fit *first, const fit *second) {
    const matrix change = change_between(first, second);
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

static void adopt(fit *fit, const struct fit *trial) {
    int earlier_steps = fit->outcome.iterations;
    *fit = *trial;
    fit->outcome.iterations += earlier_steps;
    fit->chosen = "spectral";
}

static const double *output_entropies(const fit *fit) {
    cubica_unit_variance(fit->job, fit->unmixing, fit->input.covariance);
    return cubica_coarse_entropies(fit->job, &fit->input.white, fit->unmixing);
}

/* Tiles describe two tones in one band well, and yet only their densities tell them apart. A refit with tiles
 * mixes such sources again, which means over all sources hide. Returns whose entropy clearly rose. */
static const bool *find_remixed(const fit *trial, const fit *first) {
    const double clear_rise = 0.05 + sampling_error(&first->input.white); /* in nats */
    const double *before = output_entropies(first), *after = output_entropies(trial);
    bool *remixed = NEW(first->job, bool, first->unmixing.rows);
    for (int i = 0; i < first->unmixing.rows; i++)
        remixed[i] = after[i] - before[i] > clear_rise;
    return remixed;
}

/* Whether allowing for noise left the outputs nearer to Gaussian, as it does real EEG, whose sources are not
 * independent. A source that is freed of its bias may rightly take more noise, and so gain entropy. */
static bool is_blurred(const fit *trial, const fit *first, matrix noise) {
    const double slight_loss = 0.05, more_noise = 1.5;
    if (cubica_clarity(trial) < cubica_clarity(first) - slight_loss)
        return true;
    const bool *remixed = find_remixed(trial, first);
    const matrix before = cubica_congruent(first->job, first->unmixing, noise),
                 after = cubica_congruent(first->job, trial->unmixing, noise);
    for (int i = 0; i < noise.rows; i++)
        if (remixed[i] && AT(after, i, i) < more_noise * AT(before, i, i))
            return true;
    return false;
}

/* Time-frequency models are all that is used then, so no source may need its density. */
static bool allow_for_noise(fit *fit, const learned *models, band_survey bands) {
    const double audible_noise = 2e-5, slight_structure = 0.02;
    bool has_quiet_tiles = false;
    for (int i = 0; i < fit->unmixing.rows; i++) {
        if (negentropy(models, i) > slight_structure + 2 * fmax(bands.gains[i], 0))
            return false;
        has_quiet_tiles |= bands.gains[i] > slight_structure;
    }
    matrix noise =
        has_quiet_tiles && bands.least_noise > audible_noise ? cubica_find_sensor_noise(fit) : (matrix){};
    if (!noise.values)
        return false;
    struct fit trial = *fit;
    trial.unmixing = cubica_clone(fit->job, fit->unmixing);
    if (!cubica_separate_from_noise(&trial, noise) || is_blurred(&trial, fit, noise))
        return false;
    adopt(fit, &trial);
    return true;
}

/* Returns the gain in predicted SIR if the data support the trial; if not, 0 or, for a disagreement, -1. */
static double support_for(const fit *trial, const fit *first) {
    double gain = mean_sir(trial->leaks) - mean_sir(first->leaks);
    if (gain <= 0)
        return 0;
    return gain > DECISIVE_GAIN || disagreement(first, trial) < MOST_DISAGREEMENT ? gain : -1;
}

/* Whether a fit that is slow to converge promises enough, for all sources or for one. */
static bool is_worth_finishing(const fit *trial, const fit *first, double gain) {
    for (int i = 0; i < trial->leaks.rows; i++)
        if (predicted_sir(trial->leaks, i) >
            fmax(predicted_sir(first->leaks, i), SIR_BY_CHANCE) + CLEAR_GAIN_OF_ONE)
            return true;
    return gain > CLEAR_GAIN;
}

/* A false model converges slowly, so it is judged after a few steps as well as at the end. Returns its
 * support. */
static double refit_with_bands(fit *trial, const fit *first, learned *models) {
    const int most_steps = models->most_steps, freedom = models->crowd.size;
    models->most_steps = MIN(most_steps, TRIAL_STEPS);
    cubica_learn_with_bands(trial, models);
    models->most_steps = most_steps;
    const double gain = support_for(trial, first);
    if (gain <= 0)
        return gain;
    if (!trial->outcome.converged && !is_worth_finishing(trial, first, gain))
        return 0;
    if (choose_models(cubica_survey_bands(trial, freedom), models) == 0 && trial->outcome.converged)
        return gain;
    cubica_learn_with_bands(trial, models);
    return support_for(trial, first);
}

static bool is_predicted_worse(const fit *trial, const fit *first, int source) {
    const double before = predicted_sir(first->leaks, source);
    return before > -10 * log10(RESOLVED_LEAK) &&
           predicted_sir(trial->leaks, source) < before - CLEAR_GAIN_OF_ONE;
}

/* Gives each source that the trial made worse its density back. Returns whether there were any. */
static bool spare_spoilt_sources(const fit *trial, const fit *first, learned *models) {
    const matrix change = change_between(first, trial);
    const bool *remixed = nullptr; /* most trials move no source far, and are spared its passes */
    bool any = false;
    for (int i = 0; i < change.rows; i++) {
        if (!models->in_bands[i] || 1 - square(AT(change, i, i)) < RESOLVED_LEAK)
            continue;
        remixed = remixed ? remixed : find_remixed(trial, first);
        if (remixed[i] || is_predicted_worse(trial, first, i)) {
            models->needs_density[i] = any = true;
            models->in_bands[i] = false;
        }
    }
    return any;
}

/* Returns the support for time-frequency models. */
static double try_bands(fit *fit, learned *models) {
    for (int trials = 1; count_in_bands(models) > 0; trials++) {
        struct fit trial = *fit;
        trial.unmixing = cubica_clone(fit->job, fit->unmixing);
        models->fit = &trial;
        const double gain = refit_with_bands(&trial, fit, models);
        models->fit = fit;
        if (trials < MOST_TRIALS && gain > 0 && spare_spoilt_sources(&trial, fit, models))
            continue;
        if (gain > 0)
            adopt(fit, &trial);
        return gain;
    }
    return 0;
}

/* Returns the reason for the choice. */
static const char *choose(fit *fit, learned *models) {
    const char *const unstructured =
        "no source shows more structure in time and frequency than in its density";
    if (fit->unmixing.rows == 1 || dataset_samples(&fit->input.white) < (int64_t)FEWEST_TILES * TILE)
        return unstructured;
    /* Mixtures of many spectra are all but white, and their rotation is arbitrary so far. */
    if (models->crowd.size > 0)
        cubica_sort_crowd_by_lags(fit, models->crowd);
    band_survey bands = cubica_survey_bands(fit, models->crowd.size);
    const bool any_in_bands = choose_models(bands, models) > 0;
    const double gain = try_bands(fit, models);
    if (allow_for_noise(fit, models, bands))
        return "there is sensor noise, which it measured where the sources are quiet, and allowed for";
    if (!any_in_bands)
        return unstructured;
    if (gain > 0)
        return cubica_print(fit->job, "time-frequency models raise the predicted SIR by %.0f dB", gain);
    return gain < 0 ? "time-frequency models disagree with it by more than its sampling error"
                    : "time-frequency models predict no clearly better separation";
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
    const char *reason = choose(fit, &models);
    cubica_remark(fit->remarks, nullptr, "auto chose %s: %s", fit->chosen, reason);
    warn_if_convolutive(fit);
}

const method cubica_auto_methods[] = {
    {{"auto", "the default: whichever method separates this input best"}, "", separate, .screened = true},
    {},
};
