/* The default: the adaptive fit, refined with time-frequency models where the data support them. */
#include "methods/learned.h"

/* Time structure needs at least this many tiles to be told from chance. */
enum { FEWEST_TILES = 4 };

/* Gives the time-frequency model to each source that it describes clearly better than its density does.
 * Returns how many sources changed their model. */
static int choose_models(const fit *fit, learned *models) {
    const double gaussian_entropy = log(2 * M_PI * M_E) / 2;
    const double *gains = cubica_band_gains(fit, &fit->input.white);
    int changed = 0;
    for (int i = 0; i < fit->unmixing.rows; i++) {
        bool better = gains[i] > 1.5 * fmax(gaussian_entropy - models->entropies[i], 0);
        changed += better != models->in_bands[i];
        models->in_bands[i] = better;
    }
    return changed;
}

/* If the sources are independent, both fits estimate the same matrix, and differ by no more than their
 * sampling errors (Hausman 1978). Returns the mean ratio, over the pairs that the first fit could tell apart.
 */
static double disagreement(const fit *first, const fit *second) {
    job *job = first->job;
    cubica_unit_variance(job, first->unmixing, first->input.covariance);
    matrix change = cubica_times(job, second->unmixing, cubica_inverse(job, first->unmixing));
    cubica_normalise_rows(change);
    double sum = 0, pairs = 0;
    for (int i = 0; i < change.rows; i++)
        for (int j = 0; j < change.rows; j++)
            if (i != j && AT(first->leaks, i, j) < 0.003) {
                sum += log(square(AT(change, i, j)) / (AT(first->leaks, i, j) + AT(second->leaks, i, j)) + 1);
                pairs++;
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

static void consider_bands(fit *fit, learned *models) {
    const int k = fit->unmixing.rows;
    if (k == 1 || dataset_samples(&fit->input.white) < (int64_t)FEWEST_TILES * TILE ||
        choose_models(fit, models) == 0) {
        cubica_remark(
            fit->remarks, NULL,
            "auto chose adaptive: no source has more structure in time and frequency than in its density");
        return;
    }
    struct fit trial = *fit;
    trial.unmixing = cubica_clone(fit->job, fit->unmixing);
    models->fit = &trial;
    cubica_learn_with_bands(&trial, models);
    if (choose_models(&trial, models) > 0)
        cubica_learn_with_bands(&trial, models);
    double gain = mean_sir(trial.leaks) - mean_sir(fit->leaks), apart = disagreement(fit, &trial);
    if ((gain > 0 && apart < 4) || gain > 15) {
        trial.chosen = "spectral";
        trial.outcome.iterations += fit->outcome.iterations;
        *fit = trial;
        cubica_remark(fit->remarks, NULL,
                      "auto chose spectral: time-frequency models raise the predicted SIR by %.0f dB", gain);
    } else {
        cubica_remark(fit->remarks, NULL, "auto chose adaptive: time-frequency models %s",
                      gain > 0 ? "disagree with it by more than its sampling error"
                               : "predict no better separation");
    }
}

static void warn_if_convolutive(const fit *fit) {
    const dataset *data = &fit->input.white;
    const piece *longest = cubica_longest_piece(&data->selected);
    cubica_signals stretch =
        cubica_slice(data->x, longest->start, (longest->count - 1) * data->selected.step + 1);
    if (cubica_looks_convolutive(fit->job, &stretch))
        cubica_remark(fit->remarks, "convolutive",
                      "the sources seem to reach the channels with delays or echoes, as in a room, "
                      "which no instantaneous method can undo; use the method ilrma (in Python, cubica.IVA)");
}

static void separate(fit *fit) {
    learned models = cubica_learn_densities(fit);
    fit->chosen = "adaptive";
    consider_bands(fit, &models);
    warn_if_convolutive(fit);
}

void cubica_separate_auto(fit *fit) {
    cubica_separate_screened(fit, separate);
}
