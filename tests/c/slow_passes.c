#include "slow_passes.h"

#include "definitions.h"

#include <string.h>

/* Of the rows that are not -1. */
static double moment(matrix y, int i, int j, int l, int m) {
    double sum = 0;
    for (int t = 0; t < y.columns; t++)
        sum +=
            AT(y, i, t) * (j < 0 ? 1 : AT(y, j, t)) * (l < 0 ? 1 : AT(y, l, t)) * (m < 0 ? 1 : AT(y, m, t));
    return sum;
}

static void first_moments(matrix y, matrix totals, matrix products) {
    for (int i = 0; i < y.rows; i++) {
        totals.values[i] = moment(y, i, -1, -1, -1);
        for (int j = 0; j < y.rows; j++)
            AT(products, i, j) = j <= i ? moment(y, i, j, -1, -1) : NAN;
    }
}

static void moments(const pass *pass, matrix y, double *values) {
    moment_sums sums = cubica_moment_sums(values, pass->kind, y.rows);
    first_moments(y, sums.totals, sums.products);
    for (int i = 0; i < sums.extremes.rows && y.columns > 0; i++) {
        double *found = &AT(sums.extremes, i, 0);
        found[LEAST] = found[GREATEST] = AT(y, i, 0);
        for (int t = 1; t < y.columns; t++) {
            double step = fabs(AT(y, i, t) - AT(y, i, t - 1));
            found[LEAST] = fmin(found[LEAST], AT(y, i, t));
            found[GREATEST] = fmax(found[GREATEST], AT(y, i, t));
            if (t % TILE && step > 0 && (found[LEAST_STEP] == 0 || step < found[LEAST_STEP]))
                found[LEAST_STEP] = step;
        }
        for (int t = 0; t < y.columns; t++) {
            found[LEAST_COUNT] += AT(y, i, t) == found[LEAST];
            found[GREATEST_COUNT] += AT(y, i, t) == found[GREATEST];
        }
    }
}

static void pairs(const pass *pass, matrix y, double *values) {
    pair_sums sums = cubica_pair_sums(values, y.rows);
    for (int i = 0; i < y.rows; i++)
        for (int j = 0; j < y.rows; j++) {
            AT(sums.third, i, j) = moment(y, i, i, j, -1);
            AT(sums.fourth, i, j) = moment(y, i, i, i, j);
            AT(sums.squares, i, j) = j <= i && pass->flags & PAIRS_ALL ? moment(y, i, i, j, j) : NAN;
        }
}

static void tensor(matrix y, double *values) {
    const int k = y.rows;
    tensor_sums sums = cubica_tensor_sums(values, k);
    for (int j = 0; j < k; j++) {
        double *next = sums.fourth.values + cubica_fourth_index(k, j);
        for (int i = 0; i < k; i++)
            for (int l = j; l < k; l++) {
                AT(sums.third, pair_index(k, j, l), i) = i <= j ? moment(y, i, j, l, -1) : NAN;
                for (int m = l; i <= j && m < k; m++)
                    *next++ = moment(y, i, j, l, m);
            }
    }
}

static void scores(const pass *pass, matrix y, double *values) {
    score_pass_sums sums = cubica_score_sums(values, pass->flags, y.rows);
    sums.count.values[0] = y.columns;
    if (pass->flags & WITH_MOMENTS)
        first_moments(y, sums.totals, sums.products);
    for (int i = 0; i < y.rows; i++) {
        const double *row = &AT(pass->parameters, i, 0);
        for (int t = 0; row[0] != NO_SCORE && t < y.columns; t++) {
            score_value value = row[0] == SCORE_BANDS
                                    ? band_score_at(row[1], &AT(y, i, t - t % TILE), t % TILE)
                                    : score_at((score_kind)row[0], row + 1, AT(y, i, t));
            sums.losses.values[i] += value.loss;
            sums.slopes.values[i] += value.slope;
            if (pass->flags & WITH_MOMENTS)
                sums.score_totals.values[i] += value.score;
            for (int j = 0; j < y.rows; j++) {
                AT(sums.gradient, i, j) += value.score * AT(y, j, t);
                if (pass->flags & WITH_CURVATURE)
                    AT(sums.curvature, i, j) += value.slope * square(AT(y, j, t));
            }
        }
    }
}

static void projection(const double *parameters, matrix y, double *sums) {
    for (int t = 0; t < y.columns; t++) {
        double u = 0;
        for (int j = 0; j < y.rows; j++)
            u += parameters[PROJECTION_WEIGHTS + j] * AT(y, j, t);
        score_value value = score_at((score_kind)parameters[0], parameters + 1, u);
        for (int j = 0; j < y.rows; j++)
            sums[j] += value.score * AT(y, j, t);
        sums[y.rows] += value.slope;
    }
}

static void lagged(matrix lags, stretch samples, double *values) {
    const matrix y = samples.y;
    lagged_sums sums = cubica_lagged_sums(values, lags.columns, y.rows);
    for (int index = 0; index < lags.columns; index++)
        for (int t = 0, late = (int)lags.values[index]; late < y.columns; t++, late++) {
            if (samples.runs[t] != samples.runs[late])
                continue;
            sums.counts.values[index]++;
            for (int i = 0; i < y.rows; i++)
                for (int j = 0; j < y.rows; j++)
                    AT(sums.products, index, i * y.rows + j) += AT(y, i, t) * AT(y, j, late);
        }
}

static double radius(matrix y, int t) {
    double sum = 0;
    for (int i = 0; i < y.rows; i++)
        sum += square(AT(y, i, t));
    return sum;
}

static void histograms(const pass *pass, matrix y, double *counts) {
    const matrix axes = pass->parameters;
    for (int i = 0; i < axes.rows; i++)
        for (int t = 0; t < y.columns; t++) {
            double value = pass->kind == PASS_RADII ? radius(y, t) : AT(y, i, t);
            counts[i * HISTOGRAM_BINS + histogram_bin((value - AT(axes, i, 0)) / AT(axes, i, 1))]++;
        }
}

static bool is_marked(const pass *pass, matrix y, int t) {
    if (pass->flags == MARK_FAR)
        return radius(y, t) > pass->parameters.values[0];
    int start = t, stop = t + 1;
    while (start % TILE && radius(y, start - 1) == radius(y, t))
        start--;
    while (stop % TILE && stop < y.columns && radius(y, stop) == radius(y, t))
        stop++;
    return stop - start >= pass->parameters.values[0];
}

static void marks(const pass *pass, stretch samples, double *sums) {
    int runs = 0;
    for (int t = 0, last = -2; t < samples.y.columns; t++) {
        if (!is_marked(pass, samples.y, t))
            continue;
        sums[MARKED]++;
        if (t > last + 1 && ++runs <= MOST_RUNS)
            sums[FIRST_RUN + 2 * runs - 2] = (double)(samples.position + t);
        if (runs <= MOST_RUNS)
            sums[FIRST_RUN + 2 * runs - 1] = (double)(samples.position + t + 1);
        last = t;
    }
    sums[RUN_COUNT] = MIN(runs, MOST_RUNS);
}

static void quiet(matrix y, double *sums) {
    for (int t = 0; t < y.columns; t++) {
        double energy = 0;
        for (int member = 0; member < BAND_WIDTH; member++)
            energy += radius(y, t / TILE * TILE + t % BANDS + member * BANDS);
        double weight = pow(LEAST_QUIET + energy / BAND_WIDTH / y.rows, -QUIET_POWER);
        for (int i = 0; i < y.rows * y.rows; i++)
            sums[i] += weight * AT(y, i / y.rows, t) * AT(y, i % y.rows, t);
        sums[y.rows * y.rows] += weight;
    }
}

void slow_pass(const pass *pass, stretch samples, double *sums) {
    switch (pass->kind) {
    case PASS_MOMENTS:
    case PASS_SURVEY:
        moments(pass, samples.y, sums);
        break;
    case PASS_COPY:
        memcpy(sums, samples.y.values, entries(samples.y) * sizeof *sums);
        break;
    case PASS_PAIRS:
        pairs(pass, samples.y, sums);
        break;
    case PASS_TENSOR:
        tensor(samples.y, sums);
        break;
    case PASS_SCORE:
        scores(pass, samples.y, sums);
        break;
    case PASS_PROJECTION:
        projection(pass->parameters.values, samples.y, sums);
        break;
    case PASS_LAGGED:
        lagged(pass->parameters, samples, sums);
        break;
    case PASS_QUIET:
        quiet(samples.y, sums);
        break;
    case PASS_MARKS:
        marks(pass, samples, sums);
        break;
    default:
        histograms(pass, samples.y, sums);
    }
}
