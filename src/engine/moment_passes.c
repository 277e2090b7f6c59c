/* Passes for moments of higher order, and for lagged and weighted ones. */
#include "engine/passes.h"
#include "engine/tiles.h"

#include <math.h>

pair_sums cubica_pair_sums(double *values, int rows) {
    layout layout = {values};
    pair_sums sums;
    sums.third = layout_next(&layout, rows, rows);
    sums.fourth = layout_next(&layout, rows, rows);
    sums.squares = layout_next(&layout, rows, rows);
    sums.size = layout.used;
    return sums;
}

static pass_shape pairs_shape(const pass *, int rows) {
    return (pass_shape){cubica_pair_sums(nullptr, rows).size, rows + GRAM_BATCH, rows * (2.5 * rows + 8)};
}

static void run_pairs(const pass_block *block, double *values) {
    const kernels *kernels = block->kernels;
    const int rows = block->rows, count = block->count;
    pair_sums sums = cubica_pair_sums(values, rows);
    tile cubes = tile_from(block->spare, rows);
    for (int first = 0, batch = 0; first < rows; first += batch) {
        batch = block_size(rows - first, GRAM_BATCH);
        tile y = tile_from(block->y, first), squares = tile_from(block->spare, first);
        kernels->multiply(y, y, squares, batch, count);
        kernels->gram(squares, batch, block->y, rows, count, &AT(sums.third, first, 0), rows);
        if (block->pass->flags & PAIRS_ALL)
            kernels->gram(squares, batch, block->spare, first + batch, count, &AT(sums.squares, first, 0),
                          rows);
        kernels->multiply(squares, y, cubes, batch, count);
        kernels->gram(cubes, batch, block->y, rows, count, &AT(sums.fourth, first, 0), rows);
    }
}

const pass_type cubica_pairs_pass = {pairs_shape, run_pairs};

size_t cubica_fourth_index(int rows, int j) {
    size_t index = 0;
    for (int earlier = 0; earlier < j; earlier++)
        index += (size_t)(earlier + 1) * pair_count(rows - earlier);
    return index;
}

tensor_sums cubica_tensor_sums(double *values, int rows) {
    layout layout = {values};
    tensor_sums sums;
    sums.third = layout_next(&layout, pair_count(rows), rows);
    sums.fourth = layout_next(&layout, 1, (int)cubica_fourth_index(rows, rows));
    sums.size = layout.used;
    return sums;
}

static pass_shape tensor_shape(const pass *, int rows) {
    size_t size = cubica_tensor_sums(nullptr, rows).size;
    return (pass_shape){size, pair_count(rows) + rows, (double)size};
}

/* The pairs (l, m) with l >= j are the last ones, so each block of fourth moments is one Gram product. */
static void run_tensor(const pass_block *block, double *values) {
    const kernels *kernels = block->kernels;
    const int rows = block->rows, count = block->count;
    tensor_sums sums = cubica_tensor_sums(values, rows);
    tile pairs = block->spare, left = tile_from(block->spare, pair_count(rows));
    double *fourth = sums.fourth.values;
    for (int l = 0; l < rows; l++) {
        tile y = tile_from(block->y, l), made = tile_from(pairs, pair_index(rows, l, l));
        kernels->multiply((tile){y.values, 0}, y, made, rows - l, count);
        kernels->gram(made, rows - l, block->y, l + 1, count, &AT(sums.third, pair_index(rows, l, l), 0),
                      rows);
    }
    for (int j = 0; j < rows; j++) {
        int columns = pair_count(rows - j);
        kernels->multiply((tile){tile_from(block->y, j).values, 0}, block->y, left, j + 1, count);
        kernels->gram(left, j + 1, tile_from(pairs, pair_index(rows, j, j)), columns, count, fourth, columns);
        fourth += (size_t)(j + 1) * columns;
    }
}

const pass_type cubica_tensor_pass = {tensor_shape, run_tensor};

lagged_sums cubica_lagged_sums(double *values, int lags, int rows) {
    layout layout = {values};
    lagged_sums sums;
    sums.counts = layout_next(&layout, 1, lags);
    sums.products = layout_next(&layout, lags, rows * rows);
    sums.size = layout.used;
    return sums;
}

static pass_shape lagged_shape(const pass *pass, int rows) {
    int lags = pass->parameters.columns;
    return (pass_shape){cubica_lagged_sums(nullptr, lags, rows).size, 2 * (int64_t)rows,
                        lags * (rows + 4.0) * rows, MAX(1, (int)pass->parameters.values[lags - 1])};
}

/* Pairs each of `count` samples with those after it among the `reach` that lie in the same piece. */
static void add_lagged_stretch(const pass_block *block, tile y, int count, int reach, lagged_sums sums) {
    const kernels *kernels = block->kernels;
    const matrix lags = block->pass->parameters;
    const int rows = block->rows;
    tile early = block->spare, late = tile_from(block->spare, rows);
    cubica_copy_rows(kernels, y, early, rows, count, padded(count));
    cubica_copy_rows(kernels, y, late, rows, reach, reach + ROW_PADDING);
    for (int first = 0; first < count; first += TILE)
        for (int i = 0; i < lags.columns && first + lags.values[i] < reach; i++) {
            int lag = (int)lags.values[i], pairs = MIN(MIN(TILE, count - first), reach - first - lag);
            kernels->gram(tile_after(kernels, early, first), rows, tile_after(kernels, late, first + lag),
                          rows, pairs, &AT(sums.products, i, 0), rows);
            sums.counts.values[i] += pairs;
        }
}

static void run_lagged(const pass_block *block, double *values) {
    lagged_sums sums = cubica_lagged_sums(values, block->pass->parameters.columns, block->rows);
    for (int done = 0, count = 0; done < block->count; done += count) {
        const piece *piece = cubica_piece_at(block->selected, block->position + done);
        int reach =
            (int)MIN(piece->position + piece->count - block->position, block->count + block->beyond) - done;
        count = MIN(reach, block->count - done);
        add_lagged_stretch(block, tile_after(block->kernels, block->y, done), count, reach, sums);
    }
}

const pass_type cubica_lagged_pass = {lagged_shape, run_lagged};

static pass_shape quiet_shape(const pass *, int rows) {
    return (pass_shape){(size_t)rows * rows + 1, rows + 1, rows * (rows + 8.0) + 64};
}

static void run_quiet(const pass_block *block, double *sums) {
    const kernels *kernels = block->kernels;
    const int rows = block->rows;
    tile weights = {block->spare.values, 0}, weighted = tile_from(block->spare, 1);
    double values[TILE];
    cubica_buffer wide = cubica_planar_buffer(values, CUBICA_F64, TILE);
    kernels->square_sums(block->y, rows, TILE, weights.values);
    kernels->store(weights, 1, TILE, &wide);
    for (int band = 0; band < BANDS; band++) {
        double energy = 0;
        for (int t = band; t < TILE; t += BANDS)
            energy += values[t];
        const double weight = pow(LEAST_QUIET + energy / (BAND_WIDTH * rows), -QUIET_POWER);
        for (int t = band; t < TILE; t += BANDS)
            values[t] = weight;
        sums[rows * rows] += BAND_WIDTH * weight;
    }
    kernels->from_double(values, weights.values, TILE);
    kernels->multiply(weights, block->y, weighted, rows, TILE);
    kernels->gram(weighted, rows, block->y, rows, TILE, sums, rows);
}

const pass_type cubica_quiet_pass = {quiet_shape, run_quiet};
