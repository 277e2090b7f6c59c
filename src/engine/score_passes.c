/* Passes that apply a score function to each source. */
#include "engine/passes.h"

/* A score takes about as long as this many multiply-adds. */
constexpr double SCORE_WORK = 32;

score_pass_sums cubica_score_sums(double *values, int flags, int rows) {
    layout layout = {values};
    score_pass_sums sums;
    bool moments = flags & WITH_MOMENTS;
    sums.count = layout_next(&layout, 1, 1);
    sums.losses = layout_next(&layout, 1, rows);
    sums.slopes = layout_next(&layout, 1, rows);
    sums.gradient = layout_next(&layout, rows, rows);
    sums.curvature = layout_next(&layout, flags & WITH_CURVATURE ? rows : 0, rows);
    sums.score_totals = layout_next(&layout, moments, rows);
    sums.totals = layout_next(&layout, moments, rows);
    sums.products = layout_next(&layout, moments ? rows : 0, rows);
    sums.size = layout.used;
    return sums;
}

static bool by_caller(const pass *pass) {
    return pass->parameters.values[0] == SCORE_BY_CALLER;
}

static pass_shape score_shape(const pass *pass, int rows) {
    size_t size = cubica_score_sums(nullptr, pass->flags, rows).size;
    return (pass_shape){size, (by_caller(pass) ? 3 * rows : rows) + 2 * GRAM_BATCH,
                        (double)size + SCORE_WORK * rows, .serial = by_caller(pass)};
}

/* Scores `rows` rows of doubles through the options' callback, which wants them without gaps. The scores are
 * left in the first rows of `spare`, which needs three times as many. */
static void call_score(const pass_block *block, tile y, int rows, tile spare, double *slopes,
                       double *losses) {
    const int count = block->count;
    double *samples = tile_from(spare, rows).values, *scores = tile_from(spare, 2 * (int64_t)rows).values;
    double *tile_slopes = spare.values, *tile_losses = tile_slopes + rows;
    cubica_buffer gapless = cubica_planar_buffer(samples, CUBICA_F64, count);
    block->kernels->store(y, rows, count, &gapless);
    if (*block->cancelled || block->options->score(block->options->score_context, samples, rows, count,
                                                   scores, tile_slopes, losses ? tile_losses : nullptr)) {
        *block->cancelled = true;
        return;
    }
    for (int r = 0; r < rows; r++) {
        slopes[r] += tile_slopes[r];
        if (losses)
            losses[r] += tile_losses[r];
    }
    cubica_signals scored = cubica_planar(scores, CUBICA_F64, count, rows);
    block->kernels->load(&scored, nullptr, nullptr, spare);
}

static void add_products(const pass_block *block, tile scores, int first, int batch, score_pass_sums sums) {
    block->kernels->gram(scores, batch, block->y, block->rows, block->count, &AT(sums.gradient, first, 0),
                         block->rows);
    if (sums.score_totals.values)
        block->kernels->row_sums(scores, batch, block->count, &sums.score_totals.values[first]);
}

/* Scores the rows from `first` up to the next skipped one, GRAM_BATCH at most. Returns how many that was. */
static int score_batch(const pass_block *block, int first, tile squares, score_pass_sums sums) {
    const matrix table = block->pass->parameters;
    tile scores = block->spare, slopes = tile_from(block->spare, GRAM_BATCH);
    int batch = 0, most = block_size(block->rows - first, GRAM_BATCH);
    for (int r = first; batch < most && AT(table, r, 0) != NO_SCORE; r++, batch++) {
        score_sums found = {};
        block->kernels->score((score_kind)AT(table, r, 0), narrow_parameters(block, r, 1),
                              tile_from(block->y, r).values, tile_from(scores, batch).values,
                              sums.curvature.values ? tile_from(slopes, batch).values : nullptr, block->count,
                              &found);
        sums.losses.values[r] += found.loss;
        sums.slopes.values[r] += found.slope;
    }
    add_products(block, scores, first, batch, sums);
    if (sums.curvature.values)
        block->kernels->gram(slopes, batch, squares, block->rows, block->count, &AT(sums.curvature, first, 0),
                             block->rows);
    return batch;
}

static void run_score(const pass_block *block, double *values) {
    const kernels *kernels = block->kernels;
    const int rows = block->rows, flags = block->pass->flags;
    score_pass_sums sums = cubica_score_sums(values, flags, rows);
    sums.count.values[0] += block->count;
    if (flags & WITH_MOMENTS) {
        kernels->row_sums(block->y, rows, block->count, sums.totals.values);
        kernels->gram_lower(block->y, rows, block->count, sums.products.values);
    }
    if (by_caller(block->pass)) {
        call_score(block, block->y, rows, block->spare, sums.slopes.values,
                   flags & WITHOUT_LOSS ? nullptr : sums.losses.values);
        add_products(block, block->spare, 0, rows, sums);
        return;
    }
    tile squares = tile_from(block->spare, 2 * (int64_t)GRAM_BATCH);
    if (flags & WITH_CURVATURE)
        kernels->multiply(block->y, block->y, squares, rows, block->count);
    for (int first = 0; first < rows;) {
        int batch = score_batch(block, first, squares, sums);
        first += MAX(batch, 1);
    }
}

const pass_type cubica_score_pass = {score_shape, run_score};

static pass_shape projection_shape(const pass *pass, int rows) {
    return (pass_shape){rows + 1, 4, 16.0 * rows + SCORE_WORK, .serial = by_caller(pass)};
}

static void run_projection(const pass_block *block, double *sums) {
    const kernels *kernels = block->kernels;
    tile scores = block->spare, projection = tile_from(block->spare, 3);
    score_sums found = {};
    kernels->product(narrow_parameters(block, 0, PROJECTION_WEIGHTS), 1, block->rows, block->y, projection,
                     block->count);
    if (by_caller(block->pass))
        call_score(block, projection, 1, scores, &found.slope, nullptr);
    else
        kernels->score((score_kind)block->pass->parameters.values[0], narrow_parameters(block, 0, 1),
                       projection.values, scores.values, nullptr, block->count, &found);
    kernels->gram(scores, 1, block->y, block->rows, block->count, sums, block->rows);
    sums[block->rows] += found.slope;
}

const pass_type cubica_projection_pass = {projection_shape, run_projection};
