#include "model/stability.h"

#include "base/random.h"
#include "methods/ladder.h"
#include "prepare/screen.h"

/* Long blocks keep the samples' correlations, and the lags of the second-order methods. */
enum { BLOCKS = 32 };

static selection resample(job *job, const selection *whole, uint64_t *state) {
    int blocks = (int)MIN(BLOCKS, whole->samples);
    const cubica_span *all = cubica_spread_spans(job, whole->samples, blocks, whole->samples, 1);
    cubica_span *drawn = NEW(job, cubica_span, blocks);
    for (int i = 0; i < blocks; i++)
        drawn[i] = all[(next_random(state) >> 33) % blocks];
    cubica_sort_spans(drawn, blocks);
    return cubica_select_positions(job, whole, drawn, blocks);
}

/* The unmixing of a resample, on the original white data, with unit variance there. */
static matrix refit(const fit *original, uint64_t *state) {
    job *job = original->job;
    const prepared *whole = &original->input;
    fit again = {job, job->options, original->method, NEW(job, remarks, 1)};
    survey survey = cubica_survey_channels(job, whole->white.x, resample(job, &whole->white.selected, state));
    cubica_run_method(&again, &survey, whole->white.precision);
    matrix whitening = cubica_extend_basis(job, &again.input, whole).white.whitening;
    matrix unmixing = cubica_times(job, cubica_times(job, again.unmixing, whitening), whole->colouring);
    cubica_unit_variance(job, unmixing, whole->covariance);
    return unmixing;
}

/* The size of the correlation of each row of a with each of b. */
static matrix similarities(const fit *fit, matrix a, matrix b) {
    matrix s = cubica_times_transposed(fit->job, cubica_times(fit->job, a, fit->input.covariance), b);
    for (size_t i = 0; i < entries(s); i++)
        s.values[i] = fabs(s.values[i]);
    return s;
}

/* Gives each component its own estimate. If a resample has lost a dimension, one left without keeps zeros. */
static void match(const fit *fit, matrix estimates, matrix matched) {
    matrix unit = cubica_clone(fit->job, fit->unmixing);
    cubica_unit_variance(fit->job, unit, fit->input.covariance);
    matrix padded = cubica_zeros(fit->job, MAX(unit.rows, estimates.rows), estimates.columns);
    cubica_assign(padded, estimates);
    const int *estimate_of = cubica_best_matching(fit->job, similarities(fit, unit, padded));
    for (int i = 0; i < unit.rows; i++)
        cubica_assign(matrix_rows(matched, i, 1), matrix_rows(padded, estimate_of[i], 1));
}

double *cubica_stability(const fit *fit) {
    job *job = fit->job;
    const int k = fit->unmixing.rows, runs = job->options->bootstrap;
    const double within = 2.0 / runs / (runs - 1), across = 1.0 / runs / runs / MAX(k - 1, 1);
    matrix matched = cubica_zeros(job, runs * k, k);
    double *index = NEW(job, double, k);
    uint64_t state = 1;
    job_mark mark = cubica_mark(job);

    for (int run = 0; run < runs; run++) {
        matrix latest = matrix_rows(matched, run * k, k);
        match(fit, refit(fit, &state), latest);
        matrix s = similarities(fit, latest, matrix_rows(matched, 0, (run + 1) * k));
        for (int i = 0; i < k; i++)
            for (int column = 0; column < s.columns; column++) {
                int j = column % k;
                bool earlier = column < run * k;
                index[i] += i != j ? -across * AT(s, i, column) : earlier ? within * AT(s, i, column) : 0;
                index[j] -= i != j && earlier ? across * AT(s, i, column) : 0;
            }
        cubica_release(job, mark);
    }
    return index;
}
