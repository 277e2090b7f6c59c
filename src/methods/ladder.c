#include "methods/ladder.h"

#include "solvers/cumulants.h"

enum { FEWEST_SAMPLES = 4096, SAMPLES_A_SOURCE = 128, GROWTH = 8, LEAST_SAVING = 3 };

void cubica_unit_variance(job *job, matrix unmixing, matrix covariance) {
    matrix weighted = cubica_times(job, unmixing, covariance);
    for (int i = 0; i < unmixing.rows; i++) {
        matrix row = matrix_rows(unmixing, i, 1);
        cubica_scale(row, 1 / sqrt(cubica_inner(row, matrix_rows(weighted, i, 1))));
    }
}

static void decorrelate(job *job, matrix unmixing, matrix covariance) {
    cubica_unit_variance(job, unmixing, covariance);
    matrix correlation = cubica_times_transposed(job, cubica_times(job, unmixing, covariance), unmixing);
    cubica_assign(unmixing, cubica_times(job, cubica_symmetric_power(job, correlation, -0.5), unmixing));
}

/* A prime step does not fall in with a hum or an epoch's length. */
static int64_t prime_at_most(int64_t number) {
    for (int64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return prime_at_most(number - 1);
    return number;
}

/* Returns false if the subsample misses a dimension, as it may a rare source. */
static bool solve_on_subsample(fit *fit, int64_t step, bool first, bool uncorrelated, rung_solver solve,
                               void *context) {
    job *job = fit->job;
    job_mark mark = cubica_mark(job);
    const dataset *whole = &fit->input.white;
    dataset part = dataset_of(whole, cubica_select_every(job, &whole->selected, step));
    cubica_keep_resident(job, &part, TIME);
    rung rung = {&part, cubica_second_moments(job, &part, (matrix){0}), first};
    matrix shifted = cubica_clone(job, rung.covariance);
    cubica_add_scaled(shifted, -1e-6, fit->input.covariance);
    bool usable = cubica_solve_positive(shifted, cubica_zeros(job, 1, shifted.rows));
    if (usable && uncorrelated)
        decorrelate(job, fit->unmixing, rung.covariance);
    if (usable)
        solve(fit, &rung, context);
    cubica_release(job, mark);
    return usable;
}

static int64_t first_size(const fit *fit) {
    return MAX(FEWEST_SAMPLES, (int64_t)SAMPLES_A_SOURCE * fit->unmixing.rows);
}

void cubica_climb_ladder(fit *fit, bool uncorrelated, rung_solver solve, void *context) {
    rung whole = {&fit->input.white, fit->input.covariance, .first = true, .last = true};
    int64_t samples = follows_textbook(fit) ? 0 : dataset_samples(whole.data);
    for (int64_t size = first_size(fit); size * LEAST_SAVING <= samples; size *= GROWTH)
        if (solve_on_subsample(fit, prime_at_most(samples / size), whole.first, uncorrelated, solve, context))
            whole.first = false;
    if (uncorrelated && !whole.first)
        decorrelate(fit->job, fit->unmixing, whole.covariance);
    fit->outcome = solve(fit, &whole, context);
}

static void strongest_first(job *job, const contrast_search *search, matrix unmixing) {
    matrix unsorted = cubica_clone(job, unmixing);
    double *contrasts = NEW(job, double, unmixing.rows);
    for (int i = 0; i < unmixing.rows; i++)
        contrasts[i] = source_contrast(search->skewness[i], search->kurtosis[i]);
    for (int i = 0; i < unmixing.rows; i++)
        cubica_assign(matrix_rows(unmixing, falling_place(contrasts, unmixing.rows, i), 1),
                      matrix_rows(unsorted, i, 1));
}

void cubica_start_on_rung(fit *fit, const rung *rung) {
    if (!rung->first || follows_textbook(fit))
        return;
    job *job = fit->job;
    const int k = fit->unmixing.rows;
    contrast_search search = {
        {true, true}, 0.05, k > MOST_TENSOR_ROWS ? 3 : 20, true, NEW(job, double, k), NEW(job, double, k)};
    decorrelate(job, fit->unmixing, rung->covariance);
    cubica_maximise_contrast(job, rung->data, &search, fit->unmixing);
    strongest_first(job, &search, fit->unmixing);
}

static outcome only_start(fit *fit, const rung *rung, void *context) {
    (void)context;
    cubica_start_on_rung(fit, rung);
    return (outcome){0};
}

void cubica_start_on_subsample(fit *fit) {
    if (follows_textbook(fit))
        return;
    int64_t step = dataset_samples(&fit->input.white) / first_size(fit);
    if (step >= LEAST_SAVING && solve_on_subsample(fit, prime_at_most(step), true, false, only_start, NULL))
        decorrelate(fit->job, fit->unmixing, fit->input.covariance);
    else
        cubica_start_on_rung(fit, &(rung){&fit->input.white, fit->input.covariance, .first = true});
}
