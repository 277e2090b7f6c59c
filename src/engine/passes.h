/* What each pass computes. Below, y has k rows, and <.> is a sum over samples, not yet a mean.
 * Where a pass has several sums, its `_sums` function gives views of them within one row of the result. */
#ifndef CUBICA_ENGINE_PASSES_H
#define CUBICA_ENGINE_PASSES_H

#include "engine/dataset.h"

/* Hands out consecutive matrices. Given null it only counts. */
typedef struct {
    double *values;
    size_t used;
} layout;

static inline matrix layout_next(layout *layout, int rows, int columns) {
    matrix part = {layout->values && rows ? layout->values + layout->used : nullptr, rows, columns};
    layout->used += entries(part);
    return part;
}

/* PASS_MOMENTS gives the first two, and PASS_SURVEY, on double tiles, all. */
enum { LEAST, LEAST_COUNT, GREATEST, GREATEST_COUNT, LEAST_STEP, EXTREME_COLUMNS };

typedef struct {
    matrix totals;   /* <y_i> */
    matrix products; /* <y_i y_j> for j <= i */
    matrix extremes; /* k x EXTREME_COLUMNS. A LEAST_STEP of 0 means that y never changes within a tile */
    size_t size;
} moment_sums;

moment_sums cubica_moment_sums(double *values, pass_kind kind, int rows);

/* PASS_COPY, on double tiles, gives y itself, k x parameters[0]: for that many samples from position 0. */

/* PASS_FIRST_BAD, on double tiles, finds the first NaN or infinity. */
enum { BAD_FOUND, BAD_POSITION, BAD_ROW, BAD_VALUE, BAD_SUMS };

/* PASS_PAIRS. With PAIRS_ALL these hold every pair's third and fourth moments. */
enum { PAIRS_ALL = 1 };

typedef struct {
    matrix third;   /* <y_i^2 y_j> */
    matrix fourth;  /* <y_i^3 y_j> */
    matrix squares; /* <y_i^2 y_j^2> for j <= i, with PAIRS_ALL */
    size_t size;
} pair_sums;

pair_sums cubica_pair_sums(double *values, int rows);

/* PASS_TENSOR: each distinct third and fourth moment, once. */
typedef struct {
    matrix third;  /* <y_i y_j y_l> at (pair_index(j, l), i), for i <= j <= l */
    matrix fourth; /* one row; see cubica_fourth_index */
    size_t size;
} tensor_sums;

tensor_sums cubica_tensor_sums(double *values, int rows);

static inline int pair_count(int rows) {
    return rows * (rows + 1) / 2;
}

/* For i <= j. */
static inline int pair_index(int rows, int i, int j) {
    return pair_count(rows) - pair_count(rows - i) + j - i;
}

/* Moments <y_i y_j y_l y_m> with i <= j <= l <= m lie in a block for each j, with a row for each i and a
 * column for each pair (l, m). Returns where block j starts. */
size_t cubica_fourth_index(int rows, int j);

/* PASS_SCORE. Row i of the parameters is a score_kind, or NO_SCORE to skip source i, and that kind's own
 * parameters; SCORE_BY_CALLER in row 0 stands for the options' callback on every source. */
enum { NO_SCORE = -1, SCORE_BY_CALLER = -2 };
enum { WITH_CURVATURE = 1, WITH_MOMENTS = 2, WITHOUT_LOSS = 4 };

typedef struct {
    matrix count;        /* of samples, or of cosine coefficients */
    matrix losses;       /* <loss_i(y_i)> */
    matrix slopes;       /* <g_i'(y_i)> */
    matrix gradient;     /* <g_i(y_i) y_j> */
    matrix curvature;    /* <g_i'(y_i) y_j^2>, WITH_CURVATURE */
    matrix score_totals; /* <g_i(y_i)>; this and the rest WITH_MOMENTS */
    matrix totals;       /* <y_i> */
    matrix products;     /* <y_i y_j> for j <= i */
    size_t size;
} score_pass_sums;

score_pass_sums cubica_score_sums(double *values, int flags, int rows);

/* PASS_PROJECTION. The parameters are one row: a score as for PASS_SCORE with two parameters, then k weights
 * w. With u = w . y, the sums are <g(u) y_j> and then <g'(u)>. */
enum { PROJECTION_WEIGHTS = 3 };

/* PASS_LAGGED. The parameters are one row of lags, rising. */
typedef struct {
    matrix counts;   /* of the pairs of samples at each lag */
    matrix products; /* a row for each lag, holding the k x k matrix <y_i(t) y_j(t + lag)> */
    size_t size;
} lagged_sums;

lagged_sums cubica_lagged_sums(double *values, int lags, int rows);

/* PASS_HISTOGRAM. Row i of the parameters is a centre and a scale. The sums are k x HISTOGRAM_BINS counts.
 * PASS_RADII takes one such row and gives one histogram, of |y|^2. */

/* PASS_MARKS finds runs of samples of one of these kinds; its one parameter is the limit. The sums are the
 * number of marked samples and the number of runs, followed by each run's first position and the one after
 * its last. Only the first MOST_RUNS runs are kept. */
enum {
    MARK_STILL, /* among `limit` or more samples in a row, within a tile, that have the same |y| */
    MARK_FAR    /* |y|^2 > limit */
};
enum { MARKED, RUN_COUNT, FIRST_RUN, MOST_RUNS = 1024 };

/* PASS_QUIET, in the cosine domain, weighs each band of each tile by (LEAST_QUIET + m)^-QUIET_POWER, where m
 * is the mean square of its coefficients in all rows. The sums are the k x k matrix <weight y_i y_j>, and
 * <weight>. */
enum { QUIET_POWER = 4 };
constexpr double LEAST_QUIET = 1e-6;

/* The rest is for the engine. */

typedef struct {
    size_t sums;
    int64_t spare_rows;
    double work; /* multiply-adds a sample */
    int overlap; /* samples past a block that the pass looks at */
    bool serial; /* must run on the calling thread */
} pass_shape;

/* Up to TILE samples of y; or, for a pass with an overlap, several tiles' worth and `beyond` more. */
typedef struct {
    const pass *pass;
    const kernels *kernels;
    const selection *selected;
    const cubica_options *options;
    const void *narrow; /* the parameters as the kernels' reals */
    tile y, spare;
    int rows, count, beyond;
    int64_t position;
    bool *cancelled;
} pass_block;

typedef struct {
    pass_shape (*shape)(const pass *pass, int rows);
    void (*run)(const pass_block *block, double *sums);
    /* Joins later sums to earlier ones, either of which may be all zeros. null means adding them. */
    void (*merge)(double *earlier, const double *later, int rows);
} pass_type;

extern const pass_type cubica_moments_pass, cubica_survey_pass, cubica_copy_pass, cubica_first_bad_pass,
    cubica_pairs_pass, cubica_tensor_pass, cubica_score_pass, cubica_projection_pass, cubica_lagged_pass,
    cubica_histogram_pass, cubica_radii_pass, cubica_marks_pass, cubica_quiet_pass;

static inline const void *narrow_parameters(const pass_block *block, int row, int column) {
    return (const char *)block->narrow +
           ((size_t)row * block->pass->parameters.columns + column) * block->kernels->size;
}

#endif
