/* Passes that look at the channels before they are whitened. */
#include "engine/passes.h"

#include <math.h>
#include <string.h>

moment_sums cubica_moment_sums(double *values, pass_kind kind, int rows) {
    layout layout = {values};
    moment_sums sums;
    sums.totals = layout_next(&layout, 1, rows);
    sums.products = layout_next(&layout, rows, rows);
    sums.extremes = layout_next(&layout, kind == PASS_SURVEY ? rows : 0, EXTREME_COLUMNS);
    sums.size = layout.used;
    return sums;
}

static pass_shape moments_shape(const pass *pass, int rows) {
    return (pass_shape){cubica_moment_sums(nullptr, pass->kind, rows).size, 0, rows * (rows + 32.0)};
}

static void run_moments(const pass_block *block, double *values) {
    moment_sums sums = cubica_moment_sums(values, PASS_MOMENTS, block->rows);
    block->kernels->row_sums(block->y, block->rows, block->count, sums.totals.values);
    block->kernels->gram_lower(block->y, block->rows, block->count, sums.products.values);
}

const pass_type cubica_moments_pass = {moments_shape, run_moments};

/* A rail is an extreme value followed by how often it occurs. `outwards` is -1 for the least, 1 for the
 * greatest. */
static bool reaches(const double rail[2], double value, double outwards) {
    return rail[1] == 0 || value * outwards >= rail[0] * outwards;
}

static void join_rail(double rail[2], double value, double count, double outwards) {
    if (count == 0 || !reaches(rail, value, outwards))
        return;
    rail[1] = count + (value == rail[0] ? rail[1] : 0);
    rail[0] = value;
}

static void join_step(double *least_step, double step) {
    if (step > 0 && step < INFINITY && (*least_step == 0 || step < *least_step))
        *least_step = step;
}

static void count_rail(double rail[2], double value, double outwards, const double *y, int count) {
    if (!reaches(rail, value, outwards))
        return;
    int equal = 0;
    for (int t = 0; t < count; t++)
        equal += y[t] == value;
    join_rail(rail, value, equal, outwards);
}

static void run_survey(const pass_block *block, double *values) {
    run_moments(block, values);
    matrix all = cubica_moment_sums(values, PASS_SURVEY, block->rows).extremes;
    for (int r = 0; r < block->rows; r++) {
        const double *y = tile_from(block->y, r).values;
        extremes found = block->kernels->extremes(y, block->count);
        count_rail(&AT(all, r, LEAST), found.least, -1, y, block->count);
        count_rail(&AT(all, r, GREATEST), found.greatest, 1, y, block->count);
        join_step(&AT(all, r, LEAST_STEP), found.least_step);
    }
}

static void merge_survey(double *earlier, const double *later, int rows) {
    size_t additive = cubica_moment_sums(nullptr, PASS_MOMENTS, rows).size;
    for (size_t i = 0; i < additive; i++)
        earlier[i] += later[i];
    for (size_t i = additive; i < additive + (size_t)rows * EXTREME_COLUMNS; i += EXTREME_COLUMNS) {
        join_rail(earlier + i + LEAST, later[i + LEAST], later[i + LEAST_COUNT], -1);
        join_rail(earlier + i + GREATEST, later[i + GREATEST], later[i + GREATEST_COUNT], 1);
        join_step(earlier + i + LEAST_STEP, later[i + LEAST_STEP]);
    }
}

const pass_type cubica_survey_pass = {moments_shape, run_survey, merge_survey};

static pass_shape copy_shape(const pass *pass, int rows) {
    return (pass_shape){(size_t)pass->parameters.values[0] * rows, 0, rows};
}

static void run_copy(const pass_block *block, double *values) {
    matrix copy = {values, block->rows, (int)block->pass->parameters.values[0]};
    for (int r = 0; r < block->rows; r++)
        memcpy(&AT(copy, r, block->position), tile_from(block->y, r).values, block->count * sizeof(double));
}

const pass_type cubica_copy_pass = {copy_shape, run_copy};

static pass_shape first_bad_shape(const pass *, int rows) {
    return (pass_shape){BAD_SUMS, 0, 64.0 * rows};
}

static void merge_first_bad(double *earlier, const double *later, [[maybe_unused]] int rows) {
    if (later[BAD_FOUND] != 0 && (earlier[BAD_FOUND] == 0 || later[BAD_POSITION] < earlier[BAD_POSITION]))
        memcpy(earlier, later, BAD_SUMS * sizeof(double));
}

static void run_first_bad(const pass_block *block, double *sums) {
    for (int r = 0; r < block->rows; r++) {
        const double *y = tile_from(block->y, r).values;
        for (int t = 0; t < block->count; t++)
            if (!isfinite(y[t]))
                merge_first_bad(sums, (double[]){1, (double)(block->position + t), r, y[t]}, 0);
    }
}

const pass_type cubica_first_bad_pass = {first_bad_shape, run_first_bad, merge_first_bad};
