#include "methods/ladder.h"

#include "linalg/order.h"

enum { FEWEST_SAMPLES = 4096, SAMPLES_A_SOURCE = 128, GROWTH = 8, LEAST_SAVING = 3 };

/* The most that a subsample may hold once all samples are packed too. */
enum { MOST_EXTRA_VALUES = 2 << 20 };

/* A variance that grows by this much from one rung to the next is a spike that the subsample missed. */
constexpr double SPIKE_GROWTH = 3;

static double *variances(job *job, matrix unmixing, matrix covariance) {
    matrix weighted = cubica_times(job, unmixing, covariance);
    double *found = NEW(job, double, unmixing.rows);
    for (int i = 0; i < unmixing.rows; i++)
        found[i] = cubica_inner(matrix_rows(unmixing, i, 1), matrix_rows(weighted, i, 1));
    return found;
}

void cubica_unit_variance(job *job, matrix unmixing, matrix covariance) {
    const double *variance = variances(job, unmixing, covariance);
    for (int i = 0; i < unmixing.rows; i++)
        cubica_scale(matrix_rows(unmixing, i, 1), 1 / sqrt(variance[i]));
}

/* Gram-Schmidt in the metric of the covariance, taking the rows in the given order. */
static matrix made_white(job *job, matrix unmixing, matrix covariance, const int *order) {
    matrix white = cubica_clone(job, unmixing), weighted = cubica_times(job, unmixing, covariance);
    for (int step = 0; step < white.rows; step++) {
        matrix row = matrix_rows(white, order[step], 1), dual = matrix_rows(weighted, order[step], 1);
        double size = sqrt(cubica_inner(row, dual));
        cubica_scale(row, 1 / size);
        cubica_scale(dual, 1 / size);
        for (int later = step + 1; later < white.rows; later++) {
            double overlap = cubica_inner(matrix_rows(white, order[later], 1), dual);
            cubica_add_scaled(matrix_rows(white, order[later], 1), -overlap, row);
            cubica_add_scaled(matrix_rows(weighted, order[later], 1), -overlap, dual);
        }
    }
    return white;
}

static matrix variance_growth(job *job, matrix unmixing, matrix from, matrix to) {
    matrix growth = {variances(job, unmixing, to), 1, unmixing.rows};
    const double *before = variances(job, unmixing, from);
    for (int i = 0; i < unmixing.rows; i++)
        growth.values[i] /= before[i];
    return growth;
}

/* Makes the sources' covariance on new samples what it was on the old. A heavy-tailed source can be far
 * stronger on the new ones, and then drowns the rows that held a trace of it; so it is taken out first. */
static void carry_over(job *job, matrix unmixing, matrix from, matrix to, const double *growth) {
    job_mark mark = cubica_mark(job);
    int *order = NEW(job, int, unmixing.rows);
    for (int i = 0; i < unmixing.rows; i++)
        order[falling_place(growth, unmixing.rows, i)] = i;
    matrix shape = cubica_times_transposed(job, cubica_times(job, unmixing, from),
                                           made_white(job, unmixing, from, order));
    cubica_assign(unmixing, cubica_times(job, shape, made_white(job, unmixing, to, order)));
    cubica_release(job, mark);
}

/* A prime step does not fall in with a hum or an epoch's length. */
static int64_t prime_at_most(int64_t number) {
    for (int64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return prime_at_most(number - 1);
    return number;
}

typedef struct {
    fit *fit;
    rung_solver solve;
    void *context;
    bool keeps_covariance;
    matrix covariance; /* of the last rung */
    bool started;
} ladder;

static outcome step_on(ladder *ladder, rung rung) {
    job *job = ladder->fit->job;
    const matrix unmixing = ladder->fit->unmixing;
    matrix growth = variance_growth(job, unmixing, ladder->covariance, rung.covariance);
    if (ladder->started ? ladder->keeps_covariance || cubica_largest_entry(growth) > SPIKE_GROWTH
                        : !rung.last)
        carry_over(job, unmixing, ladder->covariance, rung.covariance, growth.values);
    cubica_assign(ladder->covariance, rung.covariance);
    rung.first = !ladder->started;
    ladder->started = true;
    return ladder->solve(ladder->fit, &rung, ladder->context);
}

bool cubica_measure_rung(const fit *fit, rung *rung) {
    job *job = fit->job;
    if (fit->input.white.resident[TIME] &&
        dataset_samples(rung->data) * fit->unmixing.rows > MOST_EXTRA_VALUES)
        return false;
    cubica_keep_resident(job, rung->data, TIME);
    rung->covariance = cubica_second_moments(job, rung->data, (matrix){});
    matrix shifted = cubica_clone(job, rung->covariance);
    cubica_add_scaled(shifted, -1e-6, fit->input.covariance);
    return cubica_solve_positive(shifted, cubica_zeros(job, 1, shifted.rows));
}

static void solve_on_subsample(ladder *ladder, int64_t step) {
    job *job = ladder->fit->job;
    job_mark mark = cubica_mark(job);
    const dataset *whole = &ladder->fit->input.white;
    dataset part = dataset_of(whole, cubica_select_every(job, &whole->selected, step));
    rung rung = {&part};
    if (cubica_measure_rung(ladder->fit, &rung))
        step_on(ladder, rung);
    cubica_release(job, mark);
}

static void climb(fit *fit, bool keeps_covariance, int most_subsamples, rung_solver solve, void *context) {
    ladder ladder = {fit, solve, context, keeps_covariance, cubica_clone(fit->job, fit->input.covariance)};
    int64_t samples = follows_textbook(fit) ? 0 : dataset_samples(&fit->input.white);
    /* With fewer than k^2 samples, chance structure outweighs the sources in a search from nowhere. */
    const int64_t k = fit->unmixing.rows;
    int64_t size = MAX(FEWEST_SAMPLES, MAX(SAMPLES_A_SOURCE, k) * k);
    for (; most_subsamples-- > 0 && size * LEAST_SAVING <= samples; size *= GROWTH)
        solve_on_subsample(&ladder, prime_at_most(samples / size));
    fit->outcome = step_on(&ladder, (rung){&fit->input.white, fit->input.covariance, .last = true});
}

void cubica_climb_ladder(fit *fit, bool keeps_covariance, rung_solver solve, void *context) {
    climb(fit, keeps_covariance, INT32_MAX, solve, context);
}

void cubica_climb_first_rung(fit *fit, rung_solver solve) {
    climb(fit, true, 1, solve, nullptr);
}
