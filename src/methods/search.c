#include "methods/search.h"

#include "linalg/order.h"
#include "prepare/histogram.h"
#include "solvers/cumulants.h"

/* A narrow bell sees the middle of a density, where the cumulants see its tails. */
constexpr double BELL_SHARPNESS = 4;

/* Sorts the rows by a statistic. Returns how many stay under `sure`. */
static int strongest_first(job *job, const double *statistics, double sure, matrix rows) {
    matrix unsorted = cubica_clone(job, rows);
    int unsure = 0;
    for (int i = 0; i < rows.rows; i++) {
        cubica_assign(matrix_rows(rows, falling_place(statistics, rows.rows, i), 1),
                      matrix_rows(unsorted, i, 1));
        unsure += statistics[i] < sure;
    }
    return unsure;
}

int cubica_search_roughly(const fit *fit, const rung *rung, matrix rows) {
    job *job = fit->job;
    const int k = rows.rows;
    if (k < 2 || follows_textbook(fit))
        return 0;
    if (!rung->first) {
        matrix whitening = cubica_symmetric_power(job, cubica_congruent(job, rows, rung->covariance), -0.5);
        cubica_assign(rows, cubica_times(job, whitening, rows));
    }
    contrast_search search = {
        {true, true}, 0.05, k > MOST_TENSOR_ROWS ? 3 : 20, true, NEW(job, double, k), NEW(job, double, k)};
    cubica_maximise_contrast(job, rung->data, &search, rows);
    double *jarque_bera = NEW(job, double, k);
    for (int i = 0; i < k; i++)
        jarque_bera[i] =
            source_contrast(search.skewness[i], search.kurtosis[i]) * (double)dataset_samples(rung->data);
    return strongest_first(job, jarque_bera, 100 + 2 * k, rows);
}

static outcome only_start(fit *fit, const rung *rung, void *) {
    if (rung->first)
        cubica_search_roughly(fit, rung, fit->unmixing);
    return (outcome){};
}

void cubica_start_on_subsample(fit *fit) {
    cubica_climb_first_rung(fit, only_start);
}

static scores new_bells(job *job, int count) {
    scores bells = cubica_new_scores(job, count, 1);
    for (int i = 0; i < count; i++)
        cubica_set_score(&bells, i, SCORE_GAUSS, BELL_SHARPNESS, 0);
    return bells;
}

static score_pass_sums measure_bells(job *job, const dataset *data, matrix rows, int flags) {
    const scores bells = new_bells(job, rows.rows);
    matrix means = cubica_score_means(job, data, &bells, &(pass){PASS_SCORE, flags, .unmixing = rows});
    return cubica_score_sums(means.values, flags, rows.rows);
}

/* How far each source's mean of exp(-a y^2 / 2) is from a Gaussian's, as a chi-square of one degree. */
static double *bell_statistics(job *job, const dataset *data, matrix rows) {
    const double a = BELL_SHARPNESS, expected = 1 / sqrt(1 + a);
    const double fixed_by_unit_variance = square(expected * a / (1 + a)) / 2;
    const double variance = 1 / sqrt(1 + 2 * a) - square(expected) - fixed_by_unit_variance;
    double *statistics = measure_bells(job, data, rows, 0).losses.values;
    for (int i = 0; i < rows.rows; i++)
        statistics[i] = square(-a * statistics[i] - expected) / variance * (double)dataset_samples(data);
    return statistics;
}

/* Returns how many of the last rows show nothing beyond chance. */
static int search_with_bells(job *job, dataset *data, matrix rows) {
    enum { MOST_STEPS = 30 };
    const scores bells = new_bells(job, rows.rows);
    cubica_keep_resident(job, data, TIME);
    job_mark mark = cubica_mark(job);
    double turn = INFINITY;
    for (int step = 0; step < MOST_STEPS && turn > 0.05; step++) {
        turn = cubica_fixed_point_step(job, data, &bells, rows);
        cubica_release(job, mark);
        cubica_count_step(job);
    }
    return strongest_first(job, bell_statistics(job, data, rows), 30 + 3 * rows.rows, rows);
}

int cubica_search_any_shape(const fit *fit, const rung *rung, matrix rows) {
    const matrix weak = last_rows(rows, cubica_search_roughly(fit, rung, rows));
    if (weak.rows < 2)
        return weak.rows;
    const matrix trial = cubica_clone(fit->job, weak);
    const int shapeless = search_with_bells(fit->job, rung->data, trial);
    if (shapeless == weak.rows)
        return weak.rows;
    cubica_assign(weak, trial);
    return cubica_search_roughly(fit, rung, last_rows(weak, shapeless));
}

/* Pairs off sources that depend on each other beyond chance. Any other is its own partner. */
static int *find_partners(job *job, const dataset *data, matrix rows) {
    const score_pass_sums means = measure_bells(job, data, rows, WITH_CURVATURE);
    const double *slopes = means.slopes.values;
    int *closest = NEW(job, int, rows.rows), *partners = NEW(job, int, rows.rows);
    for (int i = 0; i < rows.rows; i++) {
        double most = 5 * sampling_error(data);
        closest[i] = i;
        for (int j = 0; j < rows.rows; j++) {
            double dependence =
                fabs(AT(means.curvature, i, j) - slopes[i]) + fabs(AT(means.curvature, j, i) - slopes[j]);
            if (j != i && dependence > most) {
                most = dependence;
                closest[i] = j;
            }
        }
    }
    for (int i = 0; i < rows.rows; i++)
        partners[i] = closest[closest[i]] == i ? closest[i] : i;
    return partners;
}

/* On bins an eighth of a deviation wide, of which one has 0 in its middle. */
static double coarse_entropy(const histogram *h) {
    enum { JOINED = BINS_AN_OCTAVE / 8 };
    double sum = 0;
    for (int first = JOINED / 2; first + JOINED <= HISTOGRAM_BINS; first += JOINED) {
        double share = 0;
        for (int bin = first; bin < first + JOINED; bin++)
            share += h->counts[bin] / h->total;
        sum -= share > 0 ? share * log(share / (bin_edge(h, first + JOINED) - bin_edge(h, first))) : 0;
    }
    return sum;
}

double *cubica_coarse_entropies(job *job, const dataset *data, matrix rows) {
    matrix axes = cubica_zeros(job, rows.rows, 2);
    for (int i = 0; i < rows.rows; i++)
        AT(axes, i, 1) = 1;
    matrix counts = cubica_run_pass(job, data, &(pass){PASS_HISTOGRAM, .unmixing = rows, axes});
    double *entropies = NEW(job, double, rows.rows);
    for (int i = 0; i < rows.rows; i++)
        entropies[i] = coarse_entropy(
            &(histogram){&AT(counts, 0, i * HISTOGRAM_BINS), 0, 1, (double)dataset_samples(data)});
    return entropies;
}

/* Copies the turned pairs that have less entropy into `unmixing`. Returns whether there were any. */
static bool keep_better_pairs(job *job, const dataset *data, const int *partners, matrix unit, matrix turned,
                              matrix unmixing) {
    const double clear_gain = 0.03 + 2 * sampling_error(data); /* in nats */
    const double *before = cubica_coarse_entropies(job, data, unit);
    const double *after = cubica_coarse_entropies(job, data, turned);
    bool any = false;
    for (int i = 0; i < unit.rows; i++)
        if (before[i] + before[partners[i]] - (after[i] + after[partners[i]]) > clear_gain) {
            cubica_assign(matrix_rows(unmixing, i, 1), matrix_rows(turned, i, 1));
            any = true;
        }
    return any;
}

bool cubica_turn_stuck_pairs(const fit *fit, const rung *rung) {
    job *job = fit->job;
    job_mark mark = cubica_mark(job);
    const matrix unit = cubica_clone(job, fit->unmixing);
    cubica_unit_variance(job, unit, rung->covariance);
    const matrix turned = cubica_clone(job, unit);
    const int *partners = find_partners(job, rung->data, unit);
    bool any = false;
    for (int i = 0; i < unit.rows; i++)
        if (i < partners[i]) {
            cubica_rotate_rows(turned, i, partners[i], M_PI / 4);
            any = true;
        }
    any = any && keep_better_pairs(job, rung->data, partners, unit, turned, fit->unmixing);
    cubica_release(job, mark);
    return any;
}
