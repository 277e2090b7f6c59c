#include "linalg/matrix.h"

#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

matrix cubica_zeros(job *job, int rows, int columns) {
    return (matrix){NEW(job, double, (size_t)rows *columns), rows, columns};
}

matrix cubica_identity(job *job, int size) {
    matrix m = cubica_zeros(job, size, size);
    for (int i = 0; i < size; i++)
        AT(m, i, i) = 1;
    return m;
}

matrix cubica_clone(job *job, matrix m) {
    return (matrix){cubica_duplicate(job, m.values, entries(m), sizeof(double)), m.rows, m.columns};
}

matrix cubica_transposed(job *job, matrix m) {
    enum { BAND = 8 }; /* a cache line of the result at a time */
    matrix result = {cubica_allocate(job, entries(m), sizeof(double)), m.columns, m.rows};
    for (int first = 0; first < m.rows; first += BAND)
        for (int j = 0; j < m.columns; j++)
            for (int i = first; i < MIN(first + BAND, m.rows); i++)
                AT(result, j, i) = AT(m, i, j);
    return result;
}

/* A product goes through the tile kernel, a panel of columns at a time. */
enum { PANEL = 32 };

typedef struct {
    const kernels *wide;
    matrix a, b, result;
    double *panels; /* for each thread, one of b and then one of the result */
} multiplication;

static void multiply_panel(void *context, int64_t index, int thread) {
    const multiplication *m = context;
    int first = (int)index * PANEL, count = MIN(PANEL, m->b.columns - first);
    matrix in = {m->panels + (size_t)thread * (m->b.rows + m->a.rows) * PANEL, m->b.rows, PANEL};
    matrix out = {in.values + entries(in), m->a.rows, PANEL};
    if (count < PANEL)
        memset(in.values, 0, entries(in) * sizeof(double));
    for (int i = 0; i < in.rows; i++)
        memcpy(&AT(in, i, 0), &AT(m->b, i, first), count * sizeof(double));
    m->wide->product(m->a.values, out.rows, in.rows, (tile){in.values, PANEL * sizeof(double)},
                     (tile){out.values, PANEL * sizeof(double)}, count);
    for (int i = 0; i < out.rows; i++)
        memcpy(&AT(m->result, i, first), &AT(out, i, 0), count * sizeof(double));
}

matrix cubica_times(job *job, matrix a, matrix b) {
    matrix result = {cubica_allocate(job, (size_t)a.rows * b.columns, sizeof(double)), a.rows, b.columns};
    job_mark mark = cubica_mark(job);
    int64_t panels = ceil_div(b.columns, PANEL);
    double work = 2.0 * (double)entries(a) * b.columns;
    size_t panel_rows = (size_t)cubica_threads_for(job, panels, work) * (a.rows + b.rows);
    multiplication m = {cubica_kernels(DOUBLE), a, b, result,
                        cubica_allocate(job, panel_rows * PANEL, sizeof(double))};
    cubica_parallel(job, panels, work, multiply_panel, &m);
    cubica_release(job, mark);
    return result;
}

matrix cubica_times_transposed(job *job, matrix a, matrix b) {
    return cubica_times(job, a, cubica_transposed(job, b));
}

matrix cubica_congruent(job *job, matrix a, matrix m) {
    return cubica_times_transposed(job, cubica_times(job, a, m), a);
}

void cubica_assign(matrix to, matrix from) {
    memmove(to.values, from.values, entries(from) * sizeof(double));
}

void cubica_scale(matrix m, double factor) {
    for (size_t i = 0; i < entries(m); i++)
        m.values[i] *= factor;
}

void cubica_add_scaled(matrix to, double factor, matrix from) {
    for (size_t i = 0; i < entries(to); i++)
        to.values[i] += factor * from.values[i];
}

void cubica_normalise_rows(matrix m) {
    for (int i = 0; i < m.rows; i++) {
        matrix row = matrix_rows(m, i, 1);
        double length = sqrt(cubica_inner(row, row));
        if (length > 0)
            cubica_scale(row, 1 / length);
    }
}

void cubica_mirror_lower(matrix m) {
    for (int i = 0; i < m.rows; i++)
        for (int j = 0; j < i; j++)
            AT(m, j, i) = AT(m, i, j);
}

void cubica_rotate_rows(matrix m, int i, int j, double angle) {
    double cosine = cos(angle), sine = sin(angle);
    for (int column = 0; column < m.columns; column++) {
        double u = AT(m, i, column), v = AT(m, j, column);
        AT(m, i, column) = cosine * u + sine * v;
        AT(m, j, column) = cosine * v - sine * u;
    }
}

double cubica_inner(matrix a, matrix b) {
    enum { CHAINS = 8 }; /* independent sums, which the compiler may put in vectors */
    double sums[CHAINS] = {}, total = 0;
    size_t i = 0;
    for (; i + CHAINS <= entries(a); i += CHAINS)
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] += a.values[i + chain] * b.values[i + chain];
    for (; i < entries(a); i++)
        total += a.values[i] * b.values[i];
    for (int chain = 0; chain < CHAINS; chain++)
        total += sums[chain];
    return total;
}

double cubica_largest_entry(matrix m) {
    double largest = 0;
    for (size_t i = 0; i < entries(m); i++) {
        if (isnan(m.values[i]))
            return NAN;
        largest = MAX(largest, fabs(m.values[i]));
    }
    return largest;
}

static void add_to_diagonal(matrix m, double value) {
    for (int i = 0; i < m.rows; i++)
        AT(m, i, i) += value;
}

/* Taylor's series for m / 2^halvings, summed in threes (Paterson and Stockmeyer), then squared back. */
matrix cubica_exponential(job *job, matrix m) {
    matrix result = cubica_zeros(job, m.rows, m.rows);
    job_mark mark = cubica_mark(job);
    matrix first = cubica_clone(job, m), second = cubica_times(job, m, m);
    double size = pow(cubica_inner(second, second), 0.25); /* at least the spectral radius */
    int halvings = size > 0.5 && isfinite(size) ? (int)ceil(log2(size / 0.5)) : 0;
    cubica_scale(first, ldexp(1, -halvings));
    cubica_scale(second, ldexp(1, -2 * halvings));
    matrix third = cubica_times(job, first, second), sum = cubica_zeros(job, m.rows, m.rows);
    int top = 0;
    while (top < 12 && pow(ldexp(size, -halvings), top + 3) / tgamma(top + 4) > 1e-16)
        top += 3;
    for (int power = top; power >= 0; power -= 3) {
        if (power < top)
            sum = cubica_times(job, sum, third);
        add_to_diagonal(sum, 1 / tgamma(power + 1));
        cubica_add_scaled(sum, 1 / tgamma(power + 2), first);
        cubica_add_scaled(sum, 1 / tgamma(power + 3), second);
    }
    for (int i = 0; i < halvings; i++)
        sum = cubica_times(job, sum, sum);
    cubica_assign(result, sum);
    cubica_release(job, mark);
    return result;
}

/* The Newton-Schulz iteration needs only products, which are several times faster than an eigensystem. */
matrix cubica_orthonormalised(job *job, matrix m) {
    enum { MOST_STEPS = 50 };
    matrix result = cubica_clone(job, m);
    job_mark mark = cubica_mark(job);
    for (int step = 0; step < MOST_STEPS; step++) {
        matrix gram = cubica_times_transposed(job, result, result);
        double bound = step == 0 ? 0 : 1; /* on the largest eigenvalue, which later steps keep under 1 */
        for (int i = 0; step == 0 && i < m.rows; i++) {
            double row_sum = 0;
            for (int j = 0; j < m.rows; j++)
                row_sum += fabs(AT(gram, i, j));
            bound = MAX(bound, row_sum);
        }
        cubica_scale(gram, -0.5 / bound);
        add_to_diagonal(gram, 0.5);
        double distance = cubica_largest_entry(gram);
        add_to_diagonal(gram, 1);
        cubica_scale(gram, 1 / sqrt(bound));
        cubica_assign(result, cubica_times(job, gram, result));
        cubica_release(job, mark);
        if (!(distance > 1e-9))
            return result;
    }
    /* A row that depends on the others has no direction to keep; this gives it one. */
    if (m.rows == m.columns) {
        decomposition singular = cubica_singular_values(job, m);
        cubica_assign(result, cubica_times(job, cubica_transposed(job, singular.left), singular.vectors));
        cubica_release(job, mark);
    }
    return result;
}
