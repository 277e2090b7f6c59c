/* A score for each source, and the likelihood that goes with it. */
#ifndef CUBICA_SOLVERS_SCORES_H
#define CUBICA_SOLVERS_SCORES_H

#include "engine/passes.h"
#include "solvers/descent.h"

#include <math.h>

/* Source i has the score weights[i] g_i(y) + linear[i] y, where row i of the table gives g_i as PASS_SCORE
 * takes it. A source with SCORE_BANDS is scored in the cosine domain; the transform is orthonormal, so its
 * likelihood adds to those of the others. */
typedef struct {
    matrix table;
    double *weights, *linear;
} scores;

/* Weights of 1, and room for this many parameters. */
scores cubica_new_scores(job *job, int rows, int parameters);
void cubica_set_score(const scores *scores, int row, int kind, double first, double second);

/* The samples that SCORE_BANDS sees. A last tile that is mostly padding would pass for a quiet one. */
static inline int64_t banded_samples(const dataset *data) {
    const int64_t samples = dataset_samples(data), rest = samples % TILE;
    return samples > TILE && rest < TILE / 2 ? samples - rest : samples;
}

/* The sums of PASS_SCORE as means, one row for each group, each source from its own domain. */
matrix cubica_score_means(job *job, const dataset *data, const scores *scores, const pass *request);

/* Fails unless they are finite, which a caller's own score need not be. */
void cubica_check_score_means(job *job, matrix means);

/* FastICA's step on white sources: W <- <g(y) z'> - diag <g'(y)> W, then symmetric decorrelation. Returns the
 * largest turn of a row. */
double cubica_fixed_point_step(job *job, const dataset *data, const scores *scores, matrix unmixing);

static inline double angle_between(double cosine) {
    return acos(fmin(fabs(cosine), 1));
}

typedef enum {
    LARGEST_GRADIENT, /* Picard's stopping rule */
    LONGEST_TURN,     /* FastICA's: the angle by which its fixed-point step would turn a row */
    SCALED_GRADIENT /* a pair's gradient over the root of its curvature, whatever the densities' sharpness */
} residual_kind;

typedef struct likelihood likelihood;
struct likelihood {
    job *job;
    const dataset *data;
    matrix covariance; /* of the data */
    scores scores;
    bool orthogonal;
    residual_kind residual;
    /* Measure <g'(y_i) y_j^2> at every n-th evaluation and keep it in between; 0 takes <g'(y_i)> <y_j^2>. */
    int curvature_period;
    /* Optional: may change the weights and linear terms, and then returns true. */
    bool (*revise)(likelihood *likelihood);
    void *context;
    bool cautious;   /* keep a density's curvature from falling under what independent sources would give */
    double sharpest; /* for SCALED_GRADIENT, a greater curvature counts as this */

    /* At the matrix last evaluated, for `revise` to read. */
    score_pass_sums means;
    matrix source_covariance;
    int evaluations;
};

outcome cubica_maximise_likelihood(likelihood *likelihood, descent_limits limits, matrix unmixing);

/* One evaluation, for tests. The probe's matrices are allocated from the job. */
probe cubica_probe_likelihood(likelihood *likelihood, matrix unmixing);

#endif
