/* Turns all pairs at once and lets L-BFGS see how they interact. That takes matrix products, which run from
 * cache at full speed, where a sweep of Jacobi rotations reads all matrices once for every row. */
#include "solvers/joint.h"

#include "kernels/kernels.h"
#include "solvers/pair.h"

#include <string.h>

enum { MOST_PARTS = 16 }; /* the slices are summed in this many parts, whatever the threads */

double cubica_matrix_set_bytes(int size, int64_t count) {
    return (double)round_up(count, JOINT_SLICE) * size * size * sizeof(double);
}

matrix_set cubica_new_matrix_set(job *job, int size, int count) {
    return (matrix_set){cubica_allocate_zeros(job, (size_t)cubica_matrix_set_bytes(size, count), 1), size,
                        count};
}

typedef struct {
    job *job;
    const kernels *wide;
    matrix_set set;
    matrix rotation;
    int slices, parts;
    double work;
    double *scratch; /* for each thread */
    /* For each part, two matrices, summed over its matrices M and complete for j <= i: the first has
     * M_ii M_jj, the second M_ij^2; and a third, whole, of M_ii M_ij. */
    matrix sums;
} diagonaliser;

static size_t scratch_size(int size) {
    return (size_t)size * (2 * size + 2) * JOINT_SLICE;
}

static void sum_slice(const diagonaliser *d, int slice, double *scratch, double *sums) {
    const kernels *wide = d->wide;
    const int k = d->set.size;
    const ptrdiff_t entry = JOINT_SLICE * sizeof(double), row = k * entry;
    tile half = {scratch, row + entry}, turned = {tile_from(half, k).values, row + entry};
    tile diagonal = {turned.values, turned.stride + entry};
    wide->product(d->rotation.values, k, k, (tile){set_entry(d->set, slice * JOINT_SLICE, 0, 0), row}, half,
                  k * JOINT_SLICE);
    for (int i = 0; i < k; i++) {
        tile in = {tile_from(half, i).values, entry}, out = {tile_from(turned, i).values, entry};
        wide->product(d->rotation.values, k, k, in, out, JOINT_SLICE);
        wide->multiply(out, out, in, i + 1, JOINT_SLICE);
        wide->row_sums(in, i + 1, JOINT_SLICE, sums + (size_t)(k + i) * k);
        wide->gram(tile_from(out, i), 1, out, k, JOINT_SLICE, sums + (size_t)(2 * k + i) * k, k);
    }
    wide->gram_lower(diagonal, k, JOINT_SLICE, sums);
}

static void sum_part(void *context, int64_t part, int thread) {
    const diagonaliser *d = context;
    double *sums = memset(&AT(d->sums, part, 0), 0, d->sums.columns * sizeof(double));
    for (int slice = (int)part; slice < d->slices; slice += d->parts)
        sum_slice(d, slice, d->scratch + thread * scratch_size(d->set.size), sums);
}

static void evaluate(void *context, matrix rotation, probe *probe) {
    diagonaliser *d = context;
    const int k = rotation.rows;
    d->rotation = rotation;
    cubica_parallel(d->job, d->parts, d->work, sum_part, d);
    for (int part = 1; part < d->parts; part++)
        cubica_add_scaled(matrix_rows(d->sums, 0, 1), 1, matrix_rows(d->sums, part, 1));
    matrix all = {d->sums.values, 3 * k, k};
    matrix diagonals = matrix_rows(all, 0, k), squares = matrix_rows(all, k, k),
           mixed = matrix_rows(all, 2 * k, k);
    probe->loss = probe->residual = 0;
    for (int i = 0; i < k; i++) {
        probe->loss -= AT(diagonals, i, i);
        for (int j = 0; j < i; j++) {
            /* With a = M_ii - M_jj and b = 2 M_ij, z4 is the sum of (a + ib)^2 / 4. */
            double aa = AT(diagonals, i, i) + AT(diagonals, j, j) - 2 * AT(diagonals, i, j);
            cubica_probe_pair(probe, i, j,
                              (harmonics){aa / 4 - AT(squares, i, j), AT(mixed, i, j) - AT(mixed, j, i)});
        }
    }
    probe->loss_noise = -1e-13 * probe->loss;
}

outcome cubica_diagonalise(job *job, matrix_set set, double tolerance, int max_iterations, matrix rotation) {
    job_mark mark = cubica_mark(job);
    int slices = (int)ceil_div(set.count, JOINT_SLICE), parts = MIN(slices, MOST_PARTS);
    double work = cubica_matrix_set_bytes(set.size, set.count) * set.size / 2;
    diagonaliser d = {job,
                      cubica_kernels(DOUBLE),
                      set,
                      rotation,
                      slices,
                      parts,
                      work,
                      NEW(job, double, cubica_threads_for(job, parts, work) * scratch_size(set.size)),
                      cubica_zeros(job, parts, 3 * set.size * set.size)};
    objective objective = {&d, evaluate, .orthogonal = true, .has_angles = true};
    outcome result = cubica_descend(job, &objective, cubica_pair_limits(tolerance, max_iterations), rotation);
    cubica_release(job, mark);
    return result;
}
