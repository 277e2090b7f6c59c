/* Passes that count samples, or pick some out. */
#include "engine/passes.h"

/* Counting a value takes about as long as this many multiply-adds. */
constexpr double COUNT_WORK = 64;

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

static pass_shape radii_shape(const pass *, int rows) {
    return (pass_shape){HISTOGRAM_BINS, 1, 8.0 * rows + COUNT_WORK};
}

static void run_radii(const pass_block *block, double *counts) {
    const double *axis = block->pass->parameters.values;
    block->kernels->square_sums(block->y, block->rows, block->count, block->spare.values);
    block->kernels->histogram(block->spare.values, block->count, axis[0], axis[1], counts);
}

const pass_type cubica_radii_pass = {radii_shape, run_radii};

static pass_shape marks_shape(const pass *, int rows) {
    return (pass_shape){FIRST_RUN + 2 * MOST_RUNS, 1, 8.0 * rows + 4 * COUNT_WORK};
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

static void run_marks(const pass_block *block, double *sums) {
    const double limit = block->pass->parameters.values[0];
    const bool still = block->pass->flags == MARK_STILL;
    double radii[TILE];
    cubica_buffer wide = cubica_planar_buffer(radii, CUBICA_F64, TILE);
    block->kernels->square_sums(block->y, block->rows, block->count, block->spare.values);
    block->kernels->store(block->spare, 1, block->count, &wide);
    for (int start = 0, stop = 1; start < block->count; start = stop++) {
        while (stop < block->count && radii[stop] == radii[start])
            stop++;
        if (still ? stop - start >= limit : radii[start] > limit)
            mark(block, start, stop, sums);
    }
}

static void merge_marks(double *earlier, const double *later, [[maybe_unused]] int rows) {
    earlier[MARKED] += later[MARKED];
    for (int i = 0; i < later[RUN_COUNT]; i++)
        add_run(earlier, later[FIRST_RUN + 2 * i], later[FIRST_RUN + 2 * i + 1]);
}

const pass_type cubica_marks_pass = {marks_shape, run_marks, merge_marks};
