/* Passes that count samples, or pick some out. */
#include "engine/passes.h"

#include <math.h>
#include <string.h>

/* Counting a value takes about as long as this many multiply-adds. */
static const double COUNT_WORK = 64;

static pass_shape histogram_shape(const pass *pass, int rows) {
    return (pass_shape){(size_t)pass->parameters.rows * HISTOGRAM_BINS, 0, 4 * COUNT_WORK * rows};
}

static void run_histogram(const pass_block *block, double *counts) {
    const matrix axes = block->pass->parameters;
    for (int r = 0; r < block->rows; r++)
        block->kernels->histogram(tile_from(block->y, r).values, block->count, AT(axes, r, 0), AT(axes, r, 1),
                                  counts + (size_t)r * HISTOGRAM_BINS);
}

const pass_type cubica_histogram_pass = {histogram_shape, run_histogram};

static pass_shape radii_shape(const pass *pass, int rows) {
    (void)pass;
    return (pass_shape){HISTOGRAM_BINS, 1, 8.0 * rows + COUNT_WORK};
}

static void run_radii(const pass_block *block, double *counts) {
    const matrix parameters = block->pass->parameters;
    block->kernels->distances(block->y, block->rows, narrow_parameters(block, 0, MARK_CENTRES), block->count,
                              block->spare.values, NULL);
    block->kernels->histogram(block->spare.values, block->count, 0, parameters.values[MARK_LIMIT], counts);
}

const pass_type cubica_radii_pass = {radii_shape, run_radii};

static pass_shape marks_shape(const pass *pass, int rows) {
    (void)pass;
    return (pass_shape){FIRST_RUN + 2 * MOST_RUNS, 2, 8.0 * rows + 4 * COUNT_WORK};
}

static void add_run(double *sums, double start, double stop) {
    int count = (int)sums[RUN_COUNT];
    double *next = sums + FIRST_RUN + 2 * (ptrdiff_t)count;
    if (count > 0 && next[-1] == start) {
        next[-1] = stop;
    } else if (count < MOST_RUNS) {
        next[0] = start;
        next[1] = stop;
        sums[RUN_COUNT]++;
    }
}

static void mark(const pass_block *block, int start, int stop, double *sums) {
    sums[MARKED] += stop - start;
    add_run(sums, (double)(block->position + start), (double)(block->position + stop));
}

static void mark_still(const pass_block *block, const double *distances, double *sums) {
    for (int start = 0, stop = 1; start < block->count; start = stop++) {
        while (stop < block->count && distances[stop] == distances[start])
            stop++;
        if (stop - start >= block->pass->parameters.values[MARK_LIMIT])
            mark(block, start, stop, sums);
    }
}

static void run_marks(const pass_block *block, double *sums) {
    const double limit = block->pass->parameters.values[MARK_LIMIT];
    const double share =
        block->pass->flags == MARK_UNEXPLAINED ? block->pass->parameters.values[MARK_SHARE] : 0;
    double found[2][TILE];
    const double *distances = found[0], *peaks = found[1];
    cubica_buffer wide = cubica_planar_buffer(found, CUBICA_F64, TILE);
    block->kernels->distances(block->y, block->rows, narrow_parameters(block, 0, MARK_CENTRES), block->count,
                              block->spare.values, tile_from(block->spare, 1).values);
    block->kernels->store(block->spare, 2, block->count, &wide);
    if (block->pass->flags == MARK_STILL) {
        mark_still(block, distances, sums);
        return;
    }
    for (int t = 0; t < block->count; t++)
        if (distances[t] > limit * limit &&
            (share == 0 || distances[t] - peaks[t] > square(limit + share * sqrt(peaks[t]))))
            mark(block, t, t + 1, sums);
}

static void merge_marks(double *earlier, const double *later, int rows) {
    (void)rows;
    earlier[MARKED] += later[MARKED];
    for (int i = 0; i < later[RUN_COUNT]; i++)
        add_run(earlier, later[FIRST_RUN + 2 * i], later[FIRST_RUN + 2 * i + 1]);
}

const pass_type cubica_marks_pass = {marks_shape, run_marks, merge_marks};
