/* Decompositions through LAPACK, whose column-major matrices are the transposes of ours. */
#include "linalg/lapack.h"
#include "linalg/matrix.h"

#include <math.h>
#include <pthread.h>

/* A serial OpenBLAS shares one unguarded pool of buffers among its callers. */
static pthread_mutex_t lapack_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
    pthread_mutex_lock(&lapack_mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&lapack_mutex);
}

[[gnu::constructor]] static void prepare_for_fork(void) {
    pthread_atfork(lock, unlock, unlock);
}

static void check_decomposed(job *job, int info) {
    if (info != 0)
        cubica_fail(job, CUBICA_BAD_INPUT, "a matrix decomposition broke down (LAPACK's code %d)", info);
}

decomposition cubica_eigensystem(job *job, matrix symmetric) {
    int n = symmetric.rows, work_size = 1 + 70 * n + 2 * n * n, index_size = 3 + 5 * n, info = 0;
    decomposition result = {NEW(job, double, n), cubica_clone(job, symmetric)};
    job_mark mark = cubica_mark(job);
    double *work = cubica_allocate(job, work_size, sizeof(double));
    int *indices = NEW(job, int, index_size);
    cubica_scale(result.vectors, -1); /* LAPACK's values rise */
    lock();
    dsyevd_("V", "U", &n, result.vectors.values, &n, result.values, work, &work_size, indices, &index_size,
            &info);
    unlock();
    check_decomposed(job, info);
    cubica_scale((matrix){result.values, 1, n}, -1);
    cubica_release(job, mark);
    return result;
}

decomposition cubica_singular_values(job *job, matrix square) {
    int n = square.rows, work_size = 4 * n * n + 200 * n, info = 0;
    decomposition result = {NEW(job, double, n), cubica_zeros(job, n, n), cubica_zeros(job, n, n)};
    job_mark mark = cubica_mark(job);
    double *a = cubica_clone(job, square).values, *work = cubica_allocate(job, work_size, sizeof(double));
    int *indices = NEW(job, int, 8 * (size_t)n);
    lock();
    dgesdd_("S", &n, &n, a, &n, result.values, result.vectors.values, &n, result.left.values, &n, work,
            &work_size, indices, &info);
    unlock();
    check_decomposed(job, info);
    cubica_assign(result.left, cubica_transposed(job, result.left));
    cubica_release(job, mark);
    return result;
}

matrix cubica_symmetric_power(job *job, matrix symmetric, double power) {
    decomposition eigen = cubica_eigensystem(job, symmetric);
    for (int i = 0; i < symmetric.rows; i++)
        cubica_scale(matrix_rows(eigen.vectors, i, 1),
                     pow(MAX(eigen.values[i], 1e-15 * eigen.values[0]), power / 2));
    return cubica_times(job, cubica_transposed(job, eigen.vectors), eigen.vectors);
}

static bool factorise(matrix square, int *pivots) {
    int info = 0;
    lock();
    dgetrf_(&square.rows, &square.rows, square.values, &square.rows, pivots, &info);
    unlock();
    return info == 0;
}

double cubica_log_determinant(job *job, matrix square) {
    job_mark mark = cubica_mark(job);
    matrix factors = cubica_clone(job, square);
    factorise(factors, NEW(job, int, square.rows));
    double sum = 0;
    for (int i = 0; i < square.rows; i++)
        sum += log(fabs(AT(factors, i, i)));
    cubica_release(job, mark);
    return sum;
}

matrix cubica_inverse(job *job, matrix square) {
    matrix result = cubica_clone(job, square);
    int n = square.rows, work_size = 64 * n, info = 0, *pivots = NEW(job, int, n);
    double *work = cubica_allocate(job, work_size, sizeof(double));
    if (!factorise(result, pivots))
        return (matrix){nullptr, n, n};
    lock();
    dgetri_(&n, result.values, &n, pivots, work, &work_size, &info);
    unlock();
    return result;
}

bool cubica_solve_positive(matrix symmetric, matrix sides) {
    int n = symmetric.rows, info = 0;
    lock();
    dposv_("U", &n, &sides.rows, symmetric.values, &n, sides.values, &n, &info);
    unlock();
    return info == 0;
}
