/* S. Choi, A. Cichocki and A. Belouchrani, "Second order nonstationary source separation", Journal of VLSI
 * Signal Processing 32 (2002), with the robust whitening of Belouchrani and Cichocki (2000). */
#include "methods/lagged.h"

enum { DEFAULT_LAGS = 8, DEFAULT_REACH = 16, DEFAULT_WINDOWS = 20, SHORTEST_DEFAULT_WINDOW = 250 };

typedef struct {
    fit *fit;
    pass request;
    matrix covariances; /* for each window and lag */
    matrix overall;     /* their means over the windows, at each lag but 0 */
} windowed;

static windowed measure_windows(fit *fit, matrix lags, int windows) {
    job *job = fit->job;
    const int64_t samples = dataset_samples(&fit->input.white);
    windowed w = {
        fit,
        {PASS_LAGGED, .parameters = lags, cubica_spread_spans(job, samples, windows, samples, 1), windows}};
    w.covariances = cubica_lagged_covariances(job, &fit->input.white, &w.request);
    int skipped = lags.values[0] == 0;
    w.overall = cubica_zeros(job, lags.columns - skipped, w.covariances.columns);
    for (int window = 0; window < windows; window++)
        cubica_add_scaled(w.overall, 1.0 / windows,
                          matrix_rows(w.covariances, window * lags.columns + skipped, w.overall.rows));
    return w;
}

static matrix square_row(matrix rows, int row, int size) {
    return (matrix){&AT(rows, row, 0), size, size};
}

/* White sensor noise adds nothing to a lagged covariance, so a positive definite blend of those whitens the
 * sources alone. Returns null values if none is found: a source that is itself white allows none. */
static matrix robust_whitening(const windowed *w) {
    enum { MOST_STEPS = 100 };
    job *job = w->fit->job;
    const int k = w->fit->unmixing.rows, lags = w->overall.rows;
    matrix weights = cubica_zeros(job, 1, lags);
    for (int lag = 0; lag < lags; lag++)
        weights.values[lag] = 1 / sqrt(lags);
    job_mark mark = cubica_mark(job);
    for (int step = 0; lags > 0 && step < MOST_STEPS; step++) {
        matrix blend = square_row(cubica_times(job, weights, w->overall), 0, k);
        decomposition eigen = cubica_eigensystem(job, blend);
        if (eigen.values[k - 1] >
            5 * sampling_error(&w->fit->input.white) * sqrt(cubica_inner(weights, weights)))
            return cubica_symmetric_power(job, blend, -0.5);
        matrix weakest = matrix_rows(eigen.vectors, k - 1, 1), ascent = cubica_zeros(job, 1, lags);
        for (int lag = 0; lag < lags; lag++)
            ascent.values[lag] =
                cubica_inner(cubica_times(job, weakest, square_row(w->overall, lag, k)), weakest);
        cubica_normalise_rows(ascent);
        cubica_add_scaled(weights, 1, ascent);
        cubica_release(job, mark);
    }
    return (matrix){};
}

/* The lagged correlations that are left between the outputs, over the whole recording. */
static double left_over(const windowed *w, matrix unmixing) {
    job *job = w->fit->job;
    matrix unit = cubica_clone(job, unmixing);
    cubica_normalise_rows(unit);
    double sum = 0;
    for (int lag = 0; lag < w->overall.rows; lag++) {
        matrix m = cubica_congruent(job, unit, square_row(w->overall, lag, unit.rows));
        for (int i = 0; i < m.rows; i++)
            AT(m, i, i) = 0;
        sum += cubica_inner(m, m);
    }
    return sum;
}

static matrix without_lag_zero(const windowed *w) {
    const matrix lags = w->request.parameters, kept = cubica_clone(w->fit->job, w->covariances);
    for (int window = 0; lags.values[0] == 0 && window < w->request.group_count; window++)
        cubica_scale(matrix_rows(kept, window * lags.columns, 1), 0);
    return kept;
}

/* Without noise, robust whitening is the less accurate. Unless forced, it must fit far better to be kept. */
static void try_robust_whitening(const windowed *w, bool forced) {
    fit *fit = w->fit;
    matrix whitening = robust_whitening(w);
    if (!whitening.values) {
        if (forced)
            cubica_remark(fit->remarks, nullptr,
                          "robust whitening is impossible, as a source has no autocorrelation at "
                          "these lags; ordinary whitening was used, with lag 0");
        return;
    }
    outcome outcome;
    matrix unmixing = cubica_diagonalise_covariances(fit->job, without_lag_zero(w), whitening,
                                                     cubica_lagged_limits(fit), &outcome);
    if (!forced && left_over(w, unmixing) >= left_over(w, fit->unmixing) / 4)
        return;
    fit->unmixing = unmixing;
    fit->outcome = outcome;
    if (!forced)
        cubica_remark(fit->remarks, nullptr, "robust whitening was used, as it fits these data far better");
}

static void separate(fit *fit) {
    const cubica_options *options = fit->options;
    const int64_t samples = dataset_samples(&fit->input.white);
    int windows = options->windows ? options->windows
                                   : (int)MIN(DEFAULT_WINDOWS, MAX(1, samples / SHORTEST_DEFAULT_WINDOW));
    matrix lags = cubica_choose_lags(fit, DEFAULT_LAGS, DEFAULT_REACH, samples / windows);
    bool given = options->lags.count || options->lags_ms.count, forced = options->robust == CUBICA_YES;
    bool may_be_robust = flag_or(options->robust, lags.values[0] != 0);
    if (!given || forced)
        lags = cubica_with_lag_zero(fit->job, lags);
    windowed w = measure_windows(fit, lags, windows);
    fit->unmixing = cubica_diagonalise_covariances(fit->job, w.covariances, fit->unmixing,
                                                   cubica_lagged_limits(fit), &fit->outcome);
    if (may_be_robust)
        try_robust_whitening(&w, forced);
    cubica_predict_from_lags(fit, lags, w.covariances);
}

const method cubica_sons_methods[] = {
    {{"sons", "second order: spectra or power that change with time"},
     "lags lags_ms windows robust",
     separate},
    {},
};
