#include "solvers/cumulants.h"

#include "engine/passes.h"

#include <math.h>

/* Beyond this kurtosis, a source's rounding errors in a single-precision tensor reach the other sources. */
constexpr double KURTOSIS_THAT_SPILLS = 100;

static void enter_fourth_moment(matrix fourth, int rows, const int index[4], double value) {
    static const int splits[3][4] = {{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2}};
    for (int s = 0; s < 3; s++) {
        int left = pair_index(rows, index[splits[s][0]], index[splits[s][1]]);
        int right = pair_index(rows, index[splits[s][2]], index[splits[s][3]]);
        AT(fourth, left, right) = AT(fourth, right, left) = value;
    }
}

moment_tensors cubica_moment_tensors(job *job, const dataset *data, matrix unmixing) {
    const int k = unmixing.rows;
    moment_tensors tensors = {cubica_zeros(job, pair_count(k), k),
                              cubica_zeros(job, pair_count(k), pair_count(k))};
    job_mark mark = cubica_mark(job);
    matrix values = cubica_run_pass(job, data, &(pass){PASS_TENSOR, .unmixing = unmixing});
    cubica_scale(values, 1 / (double)dataset_samples(data));
    tensor_sums sums = cubica_tensor_sums(values.values, k);
    const double *next = sums.fourth.values;
    for (int j = 0; j < k; j++)
        for (int i = 0; i <= j; i++)
            for (int l = j; l < k; l++) {
                AT(tensors.third, pair_index(k, j, l), i) = AT(tensors.third, pair_index(k, i, l), j) =
                    AT(tensors.third, pair_index(k, i, j), l) = AT(sums.third, pair_index(k, j, l), i);
                for (int m = l; m < k; m++)
                    enter_fourth_moment(tensors.fourth, k, (int[]){i, j, l, m}, *next++);
            }
    cubica_release(job, mark);
    return tensors;
}

matrix cubica_pair_products(job *job, matrix w) {
    matrix outer = cubica_zeros(job, w.rows, pair_count(w.columns));
    for (int r = 0; r < w.rows; r++)
        for (int i = 0, pair = 0; i < w.columns; i++)
            for (int j = i; j < w.columns; j++)
                AT(outer, r, pair++) = (i == j ? 1 : 2) * AT(w, r, i) * AT(w, r, j);
    return outer;
}

typedef struct {
    job *job;
    const dataset *data;
    moment_tensors tensors; /* if there are any, they stand in for the data */
    const contrast_search *search;
    contrast_kind kind;
} contrast;

/* What PASS_PAIRS would give, by contracting the tensors. */
static pair_sums contract(job *job, moment_tensors tensors, matrix w) {
    const int k = w.rows;
    matrix outer = cubica_pair_products(job, w), cubes = cubica_zeros(job, k, k);
    matrix weighted = cubica_times(job, outer, tensors.fourth); /* <y_r^2 z_i z_j> */
    for (int r = 0; r < k; r++)
        for (int i = 0, pair = 0; i < k; i++)
            for (int j = i; j < k; j++, pair++) {
                AT(cubes, r, i) += AT(weighted, r, pair) * AT(w, r, j);
                AT(cubes, r, j) += i == j ? 0 : AT(weighted, r, pair) * AT(w, r, i);
            }
    matrix back = cubica_transposed(job, w);
    return (pair_sums){cubica_times(job, cubica_times(job, outer, tensors.third), back),
                       cubica_times(job, cubes, back), cubica_times_transposed(job, weighted, outer)};
}

/* The means of PASS_PAIRS. Also leaves each source's cumulants in the search. */
static pair_sums measure(const contrast *c, matrix unmixing, int flags) {
    pair_sums means;
    if (c->tensors.fourth.values) {
        means = contract(c->job, c->tensors, unmixing);
    } else {
        matrix values = cubica_run_pass(c->job, c->data, &(pass){PASS_PAIRS, flags, .unmixing = unmixing});
        cubica_scale(values, 1 / (double)dataset_samples(c->data));
        means = cubica_pair_sums(values.values, unmixing.rows);
    }
    for (int i = 0; i < unmixing.rows; i++) {
        c->search->skewness[i] = c->kind.third ? AT(means.third, i, i) : 0;
        c->search->kurtosis[i] = c->kind.fourth ? AT(means.fourth, i, i) - 3 : 0;
    }
    return means;
}

static void evaluate(void *context, matrix unmixing, probe *probe) {
    const contrast *c = context;
    pair_sums m = measure(c, unmixing, PAIRS_ALL);
    probe->loss = probe->residual = 0;
    for (int i = 0; i < unmixing.rows; i++) {
        probe->loss -= source_contrast(c->search->skewness[i], c->search->kurtosis[i]);
        for (int j = 0; j < i; j++) {
            pair_moments moments = {
                {AT(m.third, i, i), AT(m.third, i, j), AT(m.third, j, i), AT(m.third, j, j)},
                {AT(m.fourth, i, i), AT(m.fourth, i, j), AT(m.squares, i, j), AT(m.fourth, j, i),
                 AT(m.fourth, j, j)}};
            cubica_probe_pair(probe, i, j, cubica_pair_harmonics(&moments, c->kind));
        }
    }
    /* The approximate angles are not the gradient of any loss, so only slopes can judge their steps. */
    double rounding = c->data->precision == SINGLE && !c->tensors.fourth.values ? 1e-6 : 1e-13;
    probe->loss_noise = c->kind.approximate ? INFINITY : rounding * (sqrt(-probe->loss) - probe->loss);
}

/* One step of the fixed-point iteration that FastICA uses, with the contrast's own score. Each row weighs as
 * the root of its contrast. Returns the mean of 1 - cos of the rows' turns. */
static double fixed_point_step(const contrast *c, matrix unmixing) {
    const double *skewness = c->search->skewness, *kurtosis = c->search->kurtosis;
    pair_sums means = measure(c, unmixing, 0);
    matrix update = cubica_zeros(c->job, unmixing.rows, unmixing.rows);
    double chance = 5 / (double)dataset_samples(c->data);
    for (int i = 0; i < unmixing.rows; i++) {
        double strength = source_contrast(skewness[i], kurtosis[i]) + chance;
        matrix row = matrix_rows(update, i, 1);
        cubica_add_scaled(row, skewness[i], matrix_rows(means.third, i, 1));
        cubica_add_scaled(row, kurtosis[i] / 3, matrix_rows(means.fourth, i, 1));
        AT(update, i, i) += chance - kurtosis[i];
        cubica_scale(row, 1 / sqrt(strength));
    }
    matrix turn = cubica_orthonormalised(c->job, update);
    cubica_assign(unmixing, cubica_times(c->job, turn, unmixing));
    double change = 0;
    for (int i = 0; i < turn.rows; i++)
        change += (1 - fabs(AT(turn, i, i))) / turn.rows;
    return change;
}

/* Far from a maximum the pairs' angles get in each other's way, and the fixed point is several times faster.
 */
static void approach(const contrast *c, matrix unmixing) {
    enum { MOST_STEPS = 25 };
    job_mark mark = cubica_mark(c->job);
    double change = 1;
    for (int step = 0; unmixing.rows > 2 && step < MOST_STEPS && change > 0.003; step++) {
        change = fixed_point_step(c, unmixing);
        cubica_release(c->job, mark);
        cubica_count_step(c->job);
    }
}

static outcome climb(contrast *c, bool from_scratch, matrix unmixing) {
    const contrast_search *search = c->search;
    objective objective = {c, evaluate, .orthogonal = true, .has_angles = true};
    descent_limits limits = cubica_pair_limits(search->tolerance, search->max_iterations);
    c->kind = search->kind;
    if (from_scratch)
        approach(c, unmixing);
    if (!search->kind.approximate)
        return cubica_descend(c->job, &objective, limits, unmixing);
    c->kind.approximate = false; /* the exact contrast leads to within the sampling error */
    limits.tolerance = fmax(search->tolerance, 0.01);
    outcome exact = cubica_descend(c->job, &objective, limits, unmixing);
    c->kind.approximate = true;
    limits = cubica_pair_limits(search->tolerance, search->max_iterations - exact.iterations + 1);
    outcome result = cubica_descend(c->job, &objective, limits, unmixing);
    result.iterations += exact.iterations - 1;
    return result;
}

static outcome climb_on_tensors(contrast *c, bool from_scratch, matrix unmixing) {
    job_mark mark = cubica_mark(c->job);
    c->tensors = cubica_moment_tensors(c->job, c->data, unmixing);
    matrix rotation = cubica_identity(c->job, unmixing.rows);
    outcome result = climb(c, from_scratch, rotation);
    cubica_assign(unmixing, cubica_times(c->job, rotation, unmixing));
    cubica_release(c->job, mark);
    return result;
}

outcome cubica_maximise_contrast(job *job, dataset *data, const contrast_search *search, matrix unmixing) {
    contrast c = {job, data, .search = search};
    if (unmixing.rows > MOST_TENSOR_ROWS) {
        cubica_keep_resident(job, data, TIME);
        return climb(&c, search->from_scratch, unmixing);
    }
    outcome result = climb_on_tensors(&c, search->from_scratch, unmixing);
    double heaviest = fmax(cubica_largest_entry((matrix){search->kurtosis, 1, unmixing.rows}),
                           square(cubica_largest_entry((matrix){search->skewness, 1, unmixing.rows})));
    if (result.converged && data->precision == SINGLE && heaviest > KURTOSIS_THAT_SPILLS)
        result =
            climb_on_tensors(&c, false, unmixing); /* now that the heavy sources have rows of their own */
    return result;
}
