/* What the tests of the core share. Each test gets a job, whose failure fails the test. */
#ifndef CORE_SUPPORT_H
#define CORE_SUPPORT_H

#include "../quality/support.h"
#include "linalg/matrix.h"

static inline void run_with_job(void (*body)(job *job, cubica_options *options)) {
    static cubica_options options;
    options = (cubica_options){};
    job *const running = cubica_job_begin(&options);
    assert_non_null(running);
    if (setjmp(running->escape) == 0)
        body(running, &options);
    assert_ok(cubica_job_end(running, &error));
}

/* Defines a test whose body sees `job`, and may change its `options`. */
#define JOB_TEST(name)                                                                                       \
    static void name##_body(job *job, cubica_options *options);                                              \
    static void name(void **) {                                                                              \
        run_with_job(name##_body);                                                                           \
    }                                                                                                        \
    static void name##_body(job *job, [[maybe_unused]] cubica_options *options)

static inline int below(uint64_t *seed, int64_t limit) {
    return (int)(uniform(seed) * (double)limit);
}

static inline matrix random_matrix(job *job, uint64_t *seed, int rows, int columns, double deviation) {
    matrix m = cubica_zeros(job, rows, columns);
    for (size_t i = 0; i < entries(m); i++)
        m.values[i] = deviation * gaussian(seed);
    return m;
}

static inline matrix plain_product(job *job, matrix a, matrix b) {
    matrix product = cubica_zeros(job, a.rows, b.columns);
    for (int i = 0; i < a.rows; i++)
        for (int l = 0; l < a.columns; l++)
            for (int j = 0; j < b.columns; j++)
                AT(product, i, j) += AT(a, i, l) * AT(b, l, j);
    return product;
}

/* Interleaved mixtures of sources that differ in density and in spectrum. */
static inline void fill_mixture(double *x, int samples, int channels, uint64_t seed) {
    for (int source = 0; source < channels; source++) {
        double value = 0, memory = 0.7 * source / channels;
        for (int t = 0; t < samples; t++) {
            value = memory * value + (source % 2 ? laplacian(&seed) : -log(uniform(&seed)) - 1);
            for (int c = 0; c < channels; c++)
                x[t * channels + c] = (source ? x[t * channels + c] : c) +
                                      value * (c == source ? 1 : 0.6 / (2 + c + 2 * source));
        }
    }
}

#define assert_matrices_near(found, expected, slack)                                                         \
    do {                                                                                                     \
        matrix found_matrix = (found), expected_matrix = (expected);                                         \
        assert_int_equal(found_matrix.rows, expected_matrix.rows);                                           \
        assert_int_equal(found_matrix.columns, expected_matrix.columns);                                     \
        for (size_t entry = 0; entry < entries(found_matrix); entry++)                                       \
            assert_near(found_matrix.values[entry], expected_matrix.values[entry], slack);                   \
    } while (0)

#endif
