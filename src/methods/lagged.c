#include "methods/lagged.h"

#include "linalg/order.h"
#include "solvers/joint.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_LAGS = 4096, LONGEST_LAG = 1 << 16, MOST_STEPS = 3000 };

static matrix default_lags(job *job, int count, double reach) {
    matrix lags = cubica_zeros(job, 1, (int)fmax(1, fmin(count, reach)));
    lags.values[0] = 1;
    for (int i = 1; i < lags.columns; i++) {
        double last = lags.values[i - 1];
        lags.values[i] = fmax(last + 1, round(last * pow(reach / last, 1.0 / (lags.columns - i))));
    }
    return lags;
}

static matrix given_lags(const fit *fit, cubica_list given, bool in_milliseconds) {
    job *job = fit->job;
    const dataset *data = &fit->input.white;
    if (in_milliseconds && !(data->x->sample_rate > 0))
        cubica_fail(job, CUBICA_BAD_OPTION,
                    "lags in milliseconds need the sample rate; give it, or give lags in samples");
    if (given.count > MOST_LAGS)
        cubica_fail(job, CUBICA_BAD_OPTION, "%" PRId64 " lags are more than the limit of %d", given.count,
                    MOST_LAGS);
    matrix lags = cubica_zeros(job, 1, (int)given.count);
    for (int i = 0; i < lags.columns; i++) {
        double lag = given.values[i];
        if (lag < 0 || (!in_milliseconds && lag != floor(lag)))
            cubica_fail(job, CUBICA_BAD_OPTION,
                        "a lag cannot be %g; it is a whole number of samples, 0 or more", lag);
        if (in_milliseconds && lag > 0)
            lag = fmax(1, round(lag * data->x->sample_rate / 1000 / (double)data->selected.step));
        lags.values[i] = lag;
    }
    cubica_sort_values(lags.values, lags.columns);
    int distinct = 1;
    for (int i = 1; i < lags.columns; i++)
        if (lags.values[i] != lags.values[distinct - 1])
            lags.values[distinct++] = lags.values[i];
    return (matrix){lags.values, 1, distinct};
}

matrix cubica_choose_lags(const fit *fit, int count, double reach, int64_t longest_stretch) {
    longest_stretch = MIN(longest_stretch, cubica_longest_piece(&fit->input.white.selected)->count);
    bool in_milliseconds = fit->options->lags_ms.count > 0;
    cubica_list given = in_milliseconds ? fit->options->lags_ms : fit->options->lags;
    matrix lags = given.count > 0
                      ? given_lags(fit, given, in_milliseconds)
                      : default_lags(fit->job, count, floor(fmin(reach, (double)longest_stretch / 3)));
    double longest = lags.values[lags.columns - 1];
    if (longest > LONGEST_LAG)
        cubica_fail(fit->job, CUBICA_BAD_OPTION, "a lag of %g samples is past the limit of %d", longest,
                    LONGEST_LAG);
    if (longest >= (double)longest_stretch)
        cubica_fail(fit->job, CUBICA_BAD_OPTION,
                    "a lag of %g samples does not fit in the longest run or window, which has %" PRId64,
                    longest, longest_stretch);
    return lags;
}

matrix cubica_with_lag_zero(job *job, matrix lags) {
    int added = lags.values[0] != 0;
    matrix all = cubica_zeros(job, 1, lags.columns + added);
    cubica_assign((matrix){all.values + added}, lags);
    return all;
}

matrix cubica_lagged_covariances(job *job, const dataset *data, const pass *request) {
    const int k = rows_seen(data, request), lags = request->parameters.columns;
    matrix covariances = cubica_zeros(job, count_groups(request) * lags, k * k);
    job_mark mark = cubica_mark(job);
    matrix values = cubica_run_pass(job, data, request);
    for (int row = 0; row < covariances.rows; row++) {
        lagged_sums sums = cubica_lagged_sums(&AT(values, row / lags, 0), lags, k);
        const double *products = &AT(sums.products, row % lags, 0);
        double weight = 0.5 / fmax(sums.counts.values[row % lags], 1);
        for (int i = 0; i < k; i++)
            for (int j = 0; j < k; j++)
                AT(covariances, row, i * k + j) = weight * (products[i * k + j] + products[j * k + i]);
    }
    cubica_release(job, mark);
    return covariances;
}

descent_limits cubica_lagged_limits(const fit *fit) {
    return (descent_limits){tolerance_or(fit, 0.01 * sampling_error(&fit->input.white)),
                            iterations_or(fit, MOST_STEPS)};
}

matrix cubica_diagonalise_covariances(job *job, matrix covariances, matrix whitening, descent_limits limits,
                                      outcome *outcome) {
    const int k = whitening.rows;
    matrix_set set = cubica_new_matrix_set(job, k, covariances.rows);
    matrix blend = cubica_zeros(job, k, k);
    job_mark mark = cubica_mark(job);
    for (int index = 0; index < set.count; index++) {
        matrix m = cubica_congruent(job, whitening, (matrix){&AT(covariances, index, 0), k, k});
        cubica_add_scaled(blend, 1.0 / square(index + 1), m);
        for (int entry = 0; entry < k * k; entry++)
            *set_entry(set, index, entry / k, entry % k) = m.values[entry];
        cubica_release(job, mark);
    }
    /* If the model holds, the eigenvectors of any blend of the matrices are near the answer. */
    matrix rotation = cubica_eigensystem(job, blend).vectors;
    *outcome = cubica_diagonalise(job, set, limits.tolerance, limits.max_iterations, rotation);
    return cubica_times(job, rotation, whitening);
}

/* The score of source i is that source filtered by its own autocorrelations. */
static void enter_lag(pair_equations *e, int group, const double *covariance,
                      const double *autocorrelations) {
    const int k = e->curvature.rows, groups = e->residuals.rows;
    for (int i = 0; i < k; i++) {
        double weight = autocorrelations[i * k + i];
        e->coupling[i] += weight * autocorrelations[i * k + i] / groups;
        for (int j = 0; j < k; j++) {
            AT(e->residuals, group, i * k + j) += weight * covariance[i * k + j];
            AT(e->curvature, i, j) += weight * autocorrelations[j * k + j] / groups;
        }
    }
}

/* If a pair has the same autocorrelations, its diagonal entries differ by no more than the noise that is left
 * off the diagonal, and than what `samples` samples in each matrix show by chance. */
static void mark_alike_pairs(const fit *fit, matrix covariances, double samples) {
    const int k = fit->unmixing.rows;
    matrix surplus = cubica_zeros(fit->job, k, k);
    for (int index = 0; index < covariances.rows; index++) {
        matrix m = {&AT(covariances, index, 0), k, k};
        for (int i = 0; i < k; i++)
            for (int j = 0; j < i; j++)
                AT(surplus, i, j) += square(AT(m, i, i) - AT(m, j, j)) -
                                     (1 + 6 / sqrt(covariances.rows)) * square(2 * AT(m, i, j));
    }
    for (int i = 0; i < k; i++)
        for (int j = 0; j < i; j++)
            if (AT(surplus, i, j) < 60 / samples &&
                fmin(AT(fit->leaks, i, j), AT(fit->leaks, j, i)) > fmin(0.001, 0.02 / covariances.rows))
                mark_arbitrary(fit->leaks, i, j);
}

/* The covariances of the outputs, from those of the white data. */
static matrix of_outputs(job *job, matrix unit, matrix covariances) {
    matrix turned = cubica_zeros(job, covariances.rows, covariances.columns);
    job_mark mark = cubica_mark(job);
    for (int index = 0; index < covariances.rows; index++) {
        matrix m = {&AT(covariances, index, 0), unit.rows, unit.rows};
        cubica_assign(matrix_rows(turned, index, 1), cubica_congruent(job, unit, m));
        cubica_release(job, mark);
    }
    return turned;
}

/* A group at a time, as all groups' matrices at every lag would be the most memory that the fit takes. */
void cubica_predict_from_lags(fit *fit, matrix lags, matrix fitted) {
    job *job = fit->job;
    const dataset *data = &fit->input.white;
    const int k = fit->unmixing.rows, windows = fitted.rows / lags.columns;
    pass request = {PASS_LAGGED, .unmixing = cubica_clone(job, fit->unmixing),
                    .parameters = cubica_with_lag_zero(job, lags)};
    cubica_normalise_rows(request.unmixing);
    int64_t enough = MAX(MAX(1 << 14, (1 << 22) / (k * k)), dataset_samples(data) / 8);
    enough = MAX(enough, 128 * (int64_t)lags.values[lags.columns - 1]);
    request.group_count = cubica_trust_groups(job, dataset_samples(data), enough, 1, &request.groups);
    pair_equations equations = cubica_new_equations(job, data, UNCORRELATED, &request);
    const matrix outputs = of_outputs(job, request.unmixing, fitted);
    const int added = request.parameters.columns - lags.columns;
    job_mark mark = cubica_mark(job);
    request.group_count = 1;
    for (int group = 0; group < equations.residuals.rows; group++, request.groups++) {
        matrix own = cubica_lagged_covariances(job, data, &request);
        cubica_assign(matrix_rows(equations.covariances, group, 1), matrix_rows(own, 0, 1));
        for (int lag = 0; lag < lags.columns; lag++)
            enter_lag(&equations, group, &AT(own, added + lag, 0),
                      windows > 1 ? &AT(own, added + lag, 0) : &AT(outputs, lag, 0));
        cubica_release(job, mark);
    }
    fit->leaks = cubica_predict_leaks(job, &equations);
    mark_alike_pairs(fit, outputs, (double)dataset_samples(data) / windows);
}
