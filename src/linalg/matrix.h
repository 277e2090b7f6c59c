/* Channel-sized matrices of doubles. A function that returns a matrix allocates it from the job. */
#ifndef CUBICA_LINALG_MATRIX_H
#define CUBICA_LINALG_MATRIX_H

#include "base/job.h"

typedef struct {
    double *values; /* row-major, with no gaps */
    int rows, columns;
} matrix;

#define AT(m, row, column) ((m).values[(ptrdiff_t)(row) * (m).columns + (column)])

static inline size_t entries(matrix m) {
    return (size_t)m.rows * m.columns;
}

/* Shares the rows' memory. */
static inline matrix matrix_rows(matrix m, int first, int count) {
    return (matrix){&AT(m, first, 0), count, m.columns};
}

static inline matrix last_rows(matrix m, int count) {
    return matrix_rows(m, m.rows - count, count);
}

matrix cubica_zeros(job *job, int rows, int columns);
matrix cubica_identity(job *job, int size);
matrix cubica_clone(job *job, matrix m);
matrix cubica_transposed(job *job, matrix m);
matrix cubica_times(job *job, matrix a, matrix b);
matrix cubica_times_transposed(job *job, matrix a, matrix b); /* a b' */

matrix cubica_congruent(job *job, matrix a, matrix m); /* a m a' */

void cubica_assign(matrix to, matrix from);
void cubica_scale(matrix m, double factor);
void cubica_add_scaled(matrix to, double factor, matrix from);
void cubica_normalise_rows(matrix m);
void cubica_mirror_lower(matrix m);
/* Rows (i, j) <- (c i + s j, c j - s i), with c and s the angle's cosine and sine. */
void cubica_rotate_rows(matrix m, int i, int j, double angle);
double cubica_inner(matrix a, matrix b);
double cubica_largest_entry(matrix m); /* in size; NaN if any is */

matrix cubica_exponential(job *job, matrix m);
/* (m m')^(-1/2) m: the nearest matrix with orthonormal rows. */
matrix cubica_orthonormalised(job *job, matrix m);

/* In matching.c. For each row its own column, so that the sum of `merit` is greatest. Needs finite entries,
 * and no more rows than columns. */
int *cubica_best_matching(job *job, matrix merit);

/* The rest is in lapack.c. */

/* m = vectors' diag(values) vectors for an eigensystem, and left' diag(values) vectors for singular values.
 * Values fall; each vector is a row. */
typedef struct {
    double *values;
    matrix vectors;
    matrix left;
} decomposition;

decomposition cubica_eigensystem(job *job, matrix symmetric);
decomposition cubica_singular_values(job *job, matrix square);
/* Eigenvalues are first raised to at least 1e-15 of the largest. */
matrix cubica_symmetric_power(job *job, matrix symmetric, double power);
/* -infinity if singular. */
double cubica_log_determinant(job *job, matrix square);
/* Has null values if singular. */
matrix cubica_inverse(job *job, matrix square);
/* Replaces each row b of `sides` by the x with symmetric x = b, and spoils `symmetric`. False unless that
 * is positive definite. */
bool cubica_solve_positive(matrix symmetric, matrix sides);

#endif
