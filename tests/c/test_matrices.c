/* Linear algebra, by the properties that define each result. */
#include "linalg/order.h"
#include "support.h"

static const int SIZES[] = {1, 2, 3, 7, 16, 33, 70};

static matrix with_diagonal(job *job, const double *values, int size) {
    matrix m = cubica_zeros(job, size, size);
    for (int i = 0; i < size; i++)
        AT(m, i, i) = values[i];
    return m;
}

static matrix times_itself(job *job, matrix m) {
    return plain_product(job, m, cubica_transposed(job, m));
}

static matrix positive_matrix(job *job, uint64_t *seed, int size) {
    return times_itself(job, random_matrix(job, seed, size, 3 * size, 1 / sqrt(3.0 * size)));
}

JOB_TEST(products) {
    uint64_t seed = 1;
    for (int i = 0; i < LENGTH(SIZES); i++)
        for (int j = 0; j < LENGTH(SIZES); j++) {
            matrix a = random_matrix(job, &seed, SIZES[i], SIZES[(i + j) % LENGTH(SIZES)], 1);
            matrix b = random_matrix(job, &seed, a.columns, SIZES[j], 1), product = plain_product(job, a, b);
            assert_matrices_near(cubica_times(job, a, b), product, 1e-12);
            assert_matrices_near(cubica_times_transposed(job, a, cubica_transposed(job, b)), product, 1e-12);
        }
}

static void assert_decomposes(job *job, matrix m, matrix left, decomposition parts) {
    assert_matrices_near(times_itself(job, left), cubica_identity(job, m.rows), 1e-12);
    assert_matrices_near(times_itself(job, parts.vectors), cubica_identity(job, m.rows), 1e-12);
    matrix scaled = plain_product(job, with_diagonal(job, parts.values, m.rows), parts.vectors);
    assert_matrices_near(plain_product(job, cubica_transposed(job, left), scaled), m, 1e-12);
    for (int i = 1; i < m.rows; i++)
        assert_true(parts.values[i] <= parts.values[i - 1]);
}

JOB_TEST(decompositions) {
    uint64_t seed = 2;
    for (int i = 0; i < LENGTH(SIZES); i++) {
        matrix m = random_matrix(job, &seed, SIZES[i], SIZES[i], 1);
        decomposition singular = cubica_singular_values(job, m);
        assert_decomposes(job, m, singular.left, singular);
        double logarithm = 0;
        for (int j = 0; j < m.rows; j++)
            logarithm += log(singular.values[j]);
        assert_near(cubica_log_determinant(job, m), logarithm, 1e-10);
        cubica_mirror_lower(m);
        decomposition eigen = cubica_eigensystem(job, m);
        assert_decomposes(job, m, eigen.vectors, eigen);
    }
}

JOB_TEST(inverses_and_roots) {
    uint64_t seed = 3;
    for (int i = 0; i < LENGTH(SIZES); i++) {
        const int n = SIZES[i];
        matrix m = random_matrix(job, &seed, n, n, 1), positive = positive_matrix(job, &seed, n);
        assert_matrices_near(plain_product(job, cubica_inverse(job, m), m), cubica_identity(job, n), 1e-10);
        matrix root = cubica_symmetric_power(job, positive, -0.5);
        assert_matrices_near(plain_product(job, plain_product(job, root, root), positive),
                             cubica_identity(job, n), 1e-11);
        matrix solutions = random_matrix(job, &seed, 4, n, 1),
               sides = plain_product(job, solutions, positive);
        assert_true(cubica_solve_positive(positive, sides));
        assert_matrices_near(sides, solutions, 1e-11);
    }
}

JOB_TEST(singular_matrices_are_reported) {
    matrix singular = {(double[]){1, 2, 2, 4}, 2, 2};
    assert_null(cubica_inverse(job, singular).values);
    assert_true(cubica_log_determinant(job, singular) == -INFINITY);
    assert_false(cubica_solve_positive((matrix){(double[]){1, 2, 2, 1}, 2, 2}, cubica_identity(job, 2)));
    assert_true(isnan(cubica_largest_entry((matrix){(double[]){1, NAN, 2}, 1, 3})));
}

/* A positive matrix times an orthogonal one has the latter as its nearest. */
JOB_TEST(orthonormalising_undoes_a_stretch) {
    uint64_t seed = 4;
    for (int i = 0; i < LENGTH(SIZES); i++) {
        matrix turn = cubica_identity(job, SIZES[i]);
        for (int j = 1; j < turn.rows; j++)
            cubica_rotate_rows(turn, j, below(&seed, j), gaussian(&seed));
        matrix stretched = plain_product(job, positive_matrix(job, &seed, turn.rows), turn);
        assert_matrices_near(cubica_orthonormalised(job, stretched), turn, 1e-9);
    }
}

JOB_TEST(the_exponential_acts_on_eigenvalues) {
    uint64_t seed = 5;
    for (int i = 0; i < 3 * LENGTH(SIZES); i++) {
        const int n = SIZES[i / 3];
        matrix m = random_matrix(job, &seed, n, n, pow(30, -(i % 3)) / sqrt(n));
        cubica_mirror_lower(m);
        decomposition eigen = cubica_eigensystem(job, m);
        for (int j = 0; j < n; j++)
            eigen.values[j] = exp(eigen.values[j]);
        matrix scaled = plain_product(job, with_diagonal(job, eigen.values, n), eigen.vectors);
        assert_matrices_near(cubica_exponential(job, m),
                             plain_product(job, cubica_transposed(job, eigen.vectors), scaled), 1e-11);
    }
    assert_matrices_near(cubica_exponential(job, (matrix){(double[]){0, 9, -9, 0}, 2, 2}),
                         ((matrix){(double[]){cos(9), sin(9), -sin(9), cos(9)}, 2, 2}), 1e-12);
}

JOB_TEST(selecting_agrees_with_sorting_whatever_the_ties) {
    uint64_t seed = 1;
    assert_true(median_of(nullptr, 0) == 0);
    for (int count = 1; count < 200; count += 1 + count / 4)
        for (int rank = 0; rank < count; rank++) {
            matrix values = random_matrix(job, &seed, 1, count, 1 + rank % 7 * rank);
            for (int i = 0; i < count; i++)
                values.values[i] = round(values.values[i]);
            matrix sorted = cubica_clone(job, values);
            cubica_sort_values(sorted.values, count);
            const double found = cubica_nth_least(values.values, count, rank);
            assert_true(found == sorted.values[rank] && found == values.values[rank]);
            for (int i = 0; i < count; i++)
                assert_true(i < rank ? values.values[i] <= found : values.values[i] >= found);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products),
                                       cmocka_unit_test(decompositions),
                                       cmocka_unit_test(selecting_agrees_with_sorting_whatever_the_ties),
                                       cmocka_unit_test(inverses_and_roots),
                                       cmocka_unit_test(singular_matrices_are_reported),
                                       cmocka_unit_test(orthonormalising_undoes_a_stretch),
                                       cmocka_unit_test(the_exponential_acts_on_eigenvalues)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
