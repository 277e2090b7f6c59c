/* A. Belouchrani, K. Abed-Meraim, J.-F. Cardoso and E. Moulines, "A blind source separation technique using
 * second-order statistics", IEEE Transactions on Signal Processing 45 (1997). */
#include "methods/lagged.h"

/* Close lags tell apart the spectra of sounds, and far ones the slow rhythms of EEG. */
enum { DEFAULT_LAGS = 32, DEFAULT_REACH = 100 };

static void separate(fit *fit) {
    matrix lags = cubica_choose_lags(fit, DEFAULT_LAGS, DEFAULT_REACH, INT64_MAX);
    if (lags.values[lags.columns - 1] == 0)
        cubica_fail(fit->job, CUBICA_BAD_OPTION, "sobi needs a lag other than 0");
    matrix covariances =
        cubica_lagged_covariances(fit->job, &fit->input.white, &(pass){PASS_LAGGED, .parameters = lags});
    fit->unmixing = cubica_diagonalise_covariances(fit->job, covariances, fit->unmixing,
                                                   cubica_lagged_limits(fit), &fit->outcome);
    cubica_predict_from_lags(fit, lags, covariances);
}

const method cubica_sobi_methods[] = {
    {{"sobi", "second order: sources with different spectra"}, "lags lags_ms", separate},
    {},
};
