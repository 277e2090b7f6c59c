/* The generalised Schur algorithm (Kailath and Sayed 1995) on [T I; I 0]. For n signals and L delays it
 * takes about n^3 L^2 steps, where Cholesky's takes n^3 L^3, and it stores no factor. Levinson's recursion is
 * as quick, but loses band-limited signals to rounding. */
#include "quality/toeplitz.h"

#include "quality/rows.h"

#include <math.h>
#include <string.h>

/* About the rounding error of the Gram matrix. Directions weaker than this cannot be told from it. */
constexpr double LEAST_RIDGE = 1e-15;

/* Each row has two halves of `size` entries. T - shift(T) = plus' plus - minus' minus on the left halves. As
 * it is finished, a row of `plus` is one of the Cholesky factor R on the left, and of R^-T on the right. */
typedef struct {
    const kernels *wide;
    int signals, size;
    tile plus, minus;
    tile sides; /* what is left of each target, then minus its weights */
    int targets;
    double *energies;
} generator;

static void subtract_scaled(double *restrict row, double factor, const double *restrict other, int count) {
    for (int t = 0; t < count; t++)
        row[t] -= factor * other[t];
}

/* The first block row of R and R^-T, by plain Cholesky steps. */
static bool start(const generator *g, matrix gram, double ridge) {
    int n = g->signals, count = g->size + n;
    for (int i = 0; i < n; i++) {
        double *row = row_of(g->plus, i);
        memcpy(row, &AT(gram, i, 0), g->size * sizeof(double));
        row[i] += ridge;
        row[g->size + i] = 1;
        for (int above = 0; above < i; above++)
            subtract_scaled(row, row_of(g->plus, above)[i], row_of(g->plus, above), count);
        if (!(row[i] > ridge / 2))
            return false;
        cubica_scale((matrix){row, 1, count}, 1 / sqrt(row[i]));
        memcpy(row_of(g->minus, i) + n, row + n, (count - n) * sizeof(double));
    }
    return true;
}

/* Zeroes a column of `minus` against a row of `plus`. False if T has turned out not to be positive. */
static bool eliminate(const generator *g, double *restrict pivot, int column, int count) {
    double *gathered = row_of(g->minus, 0) + column;
    for (int i = 1; i < g->signals; i++) {
        double *other = row_of(g->minus, i) + column, length = hypot(*gathered, *other);
        if (length > 0)
            g->wide->rotate(gathered, other, *gathered / length, *other / length, count);
    }
    double reflection = *gathered / *pivot;
    if (!(fabs(reflection) < 1))
        return false;
    /* The mixed form of a hyperbolic rotation, which is the stable one (Bojanczyk et al. 1987). */
    double cosine = sqrt((1 - reflection) * (1 + reflection)), secant = 1 / cosine;
    for (int t = 0; t < count; t++) {
        pivot[t] = (pivot[t] - reflection * gathered[t]) * secant;
        gathered[t] = cosine * gathered[t] - reflection * pivot[t];
    }
    return true;
}

static bool factorise_and_solve(job *job, generator g) {
    int n = g.signals;
    for (int block = 0; block < g.size; block += n) {
        for (int i = 0; i < n; i++) {
            int column = block + i, count = g.size + n - i;
            double *pivot = row_of(g.plus, i) + column;
            if (!eliminate(&g, pivot, column, count))
                return false;
            for (int target = 0; target < g.targets; target++) {
                double *side = row_of(g.sides, target) + column, coordinate = *side / *pivot;
                g.energies[target] += square(coordinate);
                subtract_scaled(side, coordinate, pivot, count);
            }
        }
        g.plus = rows_after(g.plus, -n); /* shifts both halves by a block */
        for (int i = 0; i < n; i++)
            memset(row_of(g.plus, i) + g.size, 0, n * sizeof(double));
        if (block % (16 * n) == 0)
            cubica_poll_at(job, block, g.size);
    }
    return true;
}

static bool try_ridge(job *job, matrix gram, matrix targets, double *energies, double ridge) {
    job_mark mark = cubica_mark(job);
    const kernels *wide = cubica_kernels(DOUBLE);
    int n = gram.rows, size = gram.columns, width = 2 * size + n + ROW_PADDING;
    generator g = {wide,
                   n,
                   size,
                   rows_after(new_rows(job, n, size + width), size),
                   new_rows(job, n, width),
                   new_rows(job, targets.rows, width),
                   targets.rows,
                   memset(energies, 0, targets.rows * sizeof(double))};
    for (int i = 0; i < targets.rows; i++)
        memcpy(row_of(g.sides, i), &AT(targets, i, 0), size * sizeof(double));
    bool solved = start(&g, gram, ridge) && factorise_and_solve(job, g);
    for (int i = 0; solved && i < targets.rows; i++)
        for (int j = 0; j < size; j++)
            AT(targets, i, j) = -row_of(g.sides, i)[size + j];
    cubica_release(job, mark);
    return solved;
}

void cubica_project_on_delays(job *job, matrix gram, matrix targets, double *energies) {
    for (double ridge = LEAST_RIDGE; !try_ridge(job, gram, targets, energies, ridge); ridge *= 8)
        if (ridge > 1)
            cubica_fail(job, CUBICA_BAD_INPUT, "the references' correlations broke down");
}
