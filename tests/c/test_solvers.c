/* Contrasts against their definitions, and gradients against differences. */
#include "definitions.h"
#include "solvers/cumulants.h"
#include "solvers/joint.h"
#include "solvers/scores.h"
#include "support.h"

constexpr double NUDGE = 1e-5;
static const contrast_kind EXACT_KINDS[] = {{true, true}, {false, true}, {true, false}};

/* A source in each row. */
static matrix white_mixture(job *job, int rows, int samples, uint64_t seed) {
    matrix x = cubica_zeros(job, samples, rows);
    fill_mixture(x.values, samples, rows, seed);
    x = cubica_transposed(job, x);
    for (int i = 0; i < rows; i++) {
        double mean = 0;
        for (int t = 0; t < samples; t++)
            mean += AT(x, i, t) / samples;
        for (int t = 0; t < samples; t++)
            AT(x, i, t) -= mean;
    }
    x = cubica_orthonormalised(job, x);
    cubica_scale(x, sqrt(samples));
    return x;
}

static dataset dataset_from(job *job, matrix y) {
    cubica_signals *x = NEW(job, cubica_signals, 1);
    *x = cubica_planar(y.values, CUBICA_F64, y.columns, y.rows);
    return (dataset){x, cubica_select_samples(job, y.columns), .precision = DOUBLE};
}

/* Blaschke and Wiskott's eq. 6 for rows i and j, once they are turned. */
static double equation_6(matrix y, int i, int j, double angle, contrast_kind kind) {
    const double c = cos(angle), s = sin(angle), weights[2][2] = {{c, s}, {-s, c}};
    double contrast = 0;
    for (int side = 0; side < 2; side++) {
        double third = 0, fourth = -3;
        for (int t = 0; t < y.columns; t++) {
            double u = weights[side][0] * AT(y, i, t) + weights[side][1] * AT(y, j, t);
            third += u * u * u / y.columns;
            fourth += u * u * u * u / y.columns;
        }
        contrast += kind.third * square(third) / 6 + kind.fourth * square(fourth) / 24;
    }
    return contrast;
}

static pair_moments moments_of(matrix y) {
    pair_moments moments = {};
    for (int t = 0; t < y.columns; t++)
        for (int k = 0; k <= 4; k++) {
            if (k <= 3)
                moments.third[k] += pow(AT(y, 0, t), 3 - k) * pow(AT(y, 1, t), k) / y.columns;
            moments.fourth[k] += pow(AT(y, 0, t), 4 - k) * pow(AT(y, 1, t), k) / y.columns;
        }
    return moments;
}

static double wave(harmonics z, double angle) {
    return z.z4_re * cos(4 * angle) + z.z4_im * sin(4 * angle) + z.z8_re * cos(8 * angle) +
           z.z8_im * sin(8 * angle);
}

JOB_TEST(harmonics_follow_equation_6) {
    for (int trial = 0; trial < 30; trial++) {
        const contrast_kind kind = EXACT_KINDS[trial % 3];
        matrix y = white_mixture(job, 2, 200, trial + 1);
        cubica_rotate_rows(y, 0, 1, trial);
        pair_moments moments = moments_of(y);
        harmonics z = cubica_pair_harmonics(&moments, kind);
        for (int step = -8; step <= 8; step++)
            assert_near(wave(z, step / 10.0) - wave(z, 0),
                        equation_6(y, 0, 1, step / 10.0, kind) - equation_6(y, 0, 1, 0, kind), 1e-11);
        harmonics rough = cubica_pair_harmonics(&moments, (contrast_kind){kind.third, kind.fourth, true});
        assert_true(rough.z4_re == z.z4_re && rough.z4_im == z.z4_im && rough.z8_re == 0 && rough.z8_im == 0);

        probe probe = {.gradient = cubica_zeros(job, 2, 2), cubica_zeros(job, 2, 2), cubica_zeros(job, 2, 2)};
        cubica_probe_pair(&probe, 0, 1, z);
        double fall = equation_6(y, 0, 1, -NUDGE, kind) - equation_6(y, 0, 1, NUDGE, kind);
        assert_near(AT(probe.gradient, 0, 1) - AT(probe.gradient, 1, 0), fall / (2 * NUDGE), 1e-6);
    }
}

/* Zeros and tiny parts make the ties and flat tops at which a closed form would fail. */
static void no_angle_on_a_grid_beats_the_pairs(void **) {
    enum { STEPS = 200 };
    const double sizes[] = {0, 1e-17, 1e-8, 0.25, 1, 1, 4};
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        double parts[4], scale = pow(1e30, trial % 3 - 1);
        for (int i = 0; i < 4; i++) {
            double value = gaussian(&seed);
            parts[i] = scale * sizes[below(&seed, LENGTH(sizes))] * (trial % 2 ? value : copysign(1, value));
        }
        harmonics z = {parts[0], parts[1], parts[2], parts[3]};
        double angle = cubica_pair_angle(z), best = -INFINITY;
        assert_between(angle, -M_PI / 4, M_PI / 4);
        for (int step = 0; step < STEPS; step++)
            best = fmax(best, wave(z, step * M_PI / 2 / STEPS));
        best = fmax(best, fmax(wave(z, angle - 1e-4), wave(z, angle + 1e-4)));
        assert_between(wave(z, angle), best * (1 - 1e-11), INFINITY);
    }
}

/* Few rows go through the moment tensors, and many through passes. */
JOB_TEST(the_contrast_search_ends_where_equation_6_is_level) {
    for (int trial = 0; trial < 2 * LENGTH(EXACT_KINDS); trial++) {
        const int k = trial % 2 ? MOST_TENSOR_ROWS + 1 : 4;
        const contrast_kind kind = EXACT_KINDS[trial / 2];
        matrix z = white_mixture(job, k, 2000, 7), unmixing = cubica_identity(job, k);
        dataset data = dataset_from(job, z);
        contrast_search search = {kind, 1e-7, 2000, true, NEW(job, double, k), NEW(job, double, k)};
        assert_true(cubica_maximise_contrast(job, &data, &search, unmixing).converged);
        assert_matrices_near(cubica_times_transposed(job, unmixing, unmixing), cubica_identity(job, k), 1e-9);
        matrix y = plain_product(job, unmixing, z);
        for (int i = 0; i < k; i++)
            for (int j = 0; j < i; j++) {
                double top = equation_6(y, i, j, 0, kind);
                assert_true(equation_6(y, i, j, NUDGE, kind) < top &&
                            equation_6(y, i, j, -NUDGE, kind) < top);
                assert_near(source_contrast(search.skewness[i], search.kurtosis[i]) +
                                source_contrast(search.skewness[j], search.kurtosis[j]),
                            top, 1e-6);
            }
    }
}

static double diagonal_squares(job *job, const matrix *set, int count, matrix rotation) {
    double sum = 0;
    for (int index = 0; index < count; index++) {
        matrix half = plain_product(job, rotation, set[index]);
        for (int i = 0; i < rotation.rows; i++)
            sum += square(cubica_inner(matrix_rows(half, i, 1), matrix_rows(rotation, i, 1)));
    }
    return sum;
}

/* Noise keeps the set from being exactly diagonal, where even a wrong gradient would vanish. */
JOB_TEST(joint_diagonalisation_ends_where_the_diagonals_are_largest) {
    enum { K = 7, COUNT = JOINT_SLICE + 9 };
    uint64_t seed = 1;
    matrix axes = cubica_orthonormalised(job, random_matrix(job, &seed, K, K, 1)), plain[COUNT];
    matrix_set set = cubica_new_matrix_set(job, K, COUNT);
    for (int index = 0; index < COUNT; index++) {
        matrix m = random_matrix(job, &seed, K, K, 0.1);
        for (int i = 0; i < K; i++)
            AT(m, i, i) = gaussian(&seed);
        cubica_mirror_lower(m);
        plain[index] = plain_product(job, cubica_transposed(job, axes), plain_product(job, m, axes));
        for (int entry = 0; entry < K * K; entry++)
            *set_entry(set, index, entry / K, entry % K) = plain[index].values[entry];
    }
    matrix rotation = cubica_identity(job, K);
    assert_true(cubica_diagonalise(job, set, 1e-8, 500, rotation).converged);
    double top = diagonal_squares(job, plain, COUNT, rotation);
    assert_true(top > diagonal_squares(job, plain, COUNT, axes));
    for (int pair = 0; pair < K * K; pair++) {
        matrix turned = cubica_clone(job, rotation);
        if (pair / K == pair % K)
            continue;
        cubica_rotate_rows(turned, pair / K, pair % K, NUDGE);
        assert_true(diagonal_squares(job, plain, COUNT, turned) < top);
    }
}

static double loss_after_step(likelihood *likelihood, matrix unmixing, int i, int j, double step) {
    matrix moved = cubica_clone(likelihood->job, unmixing);
    if (likelihood->orthogonal)
        cubica_rotate_rows(moved, i, j, step);
    else
        cubica_add_scaled(matrix_rows(moved, i, 1), step, matrix_rows(unmixing, j, 1));
    return cubica_probe_likelihood(likelihood, moved).loss;
}

static void check_gradient(likelihood *l, matrix unmixing, bool exact_curvature) {
    probe here = cubica_probe_likelihood(l, unmixing);
    for (int i = 0; i < unmixing.rows; i++)
        for (int j = 0; j < (l->orthogonal ? i : unmixing.rows); j++) {
            if (i == j && AT(l->scores.table, i, 0) == SCORE_SPLINE) { /* a learned density's scale is held */
                assert_near(AT(here.gradient, i, i), 0, 0);
                continue;
            }
            double ahead = loss_after_step(l, unmixing, i, j, NUDGE);
            double behind = loss_after_step(l, unmixing, i, j, -NUDGE);
            double slope = AT(here.gradient, i, j) - (l->orthogonal ? AT(here.gradient, j, i) : 0);
            assert_near(slope, (ahead - behind) / (2 * NUDGE), 1e-6);
            double bend = (ahead + behind - 2 * here.loss) / square(NUDGE);
            if (exact_curvature)
                assert_near(AT(here.curvature, i, j) * (l->orthogonal ? 2 : 1) + (i == j), bend, 5e-3);
        }
}

/* The last round gives each source a different kind. */
JOB_TEST(the_likelihoods_derivatives_match_differences) {
    enum { K = 5, KINDS = SCORE_BANDS + 1 };
    uint64_t seed = 1;
    dataset data = dataset_from(job, white_mixture(job, K, 1300, 1));
    for (int round = 0; round < 2 * (KINDS + 1); round++) {
        likelihood l = {job,
                        &data,
                        cubica_identity(job, K),
                        cubica_new_scores(job, K, SPLINE_PARAMETERS),
                        round % 2,
                        .curvature_period = 1};
        for (int i = 0; i < K; i++) {
            int kind = round / 2 < KINDS ? round / 2 : i;
            cubica_set_score(&l.scores, i, kind, 0.5 + i / 4.0, 0.25);
            if (kind == SCORE_SPLINE)
                example_spline(&AT(l.scores.table, i, 1));
            l.scores.weights[i] = i % 2 ? -1 : 1.5;
            l.scores.linear[i] = i / 3.0;
        }
        matrix unmixing = random_matrix(job, &seed, K, K, 0.1);
        cubica_add_scaled(unmixing, 1, cubica_identity(job, K));
        check_gradient(&l, l.orthogonal ? cubica_orthonormalised(job, unmixing) : unmixing,
                       round / 2 < SCORE_BANDS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(harmonics_follow_equation_6), cmocka_unit_test(no_angle_on_a_grid_beats_the_pairs),
        cmocka_unit_test(the_contrast_search_ends_where_equation_6_is_level),
        cmocka_unit_test(joint_diagonalisation_ends_where_the_diagonals_are_largest),
        cmocka_unit_test(the_likelihoods_derivatives_match_differences)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
