/* Predicts each source's leak into each other one, without references.
 *
 * Every method solves, for each pair, equations of the form <psi_i y_j> = 0. How those vary from one stretch
 * of the recording to the next gives their sampling error, even if samples are correlated, and their slopes
 * turn that into the error of the unmixing: the sandwich estimate. */
#ifndef CUBICA_SOLVERS_TRUST_H
#define CUBICA_SOLVERS_TRUST_H

#include "solvers/scores.h"

#include <math.h>

typedef enum {
    UNCONSTRAINED, /* <psi_i y_j> = 0 and <psi_j y_i> = 0 */
    UNCORRELATED,  /* <y_i y_j> = 0 and <psi_i y_j> = <psi_j y_i> */
    DEFLATED       /* <y_i y_j> = 0 and <psi_i y_j> = 0 for i < j */
} constraint;

typedef struct {
    constraint constraint;
    matrix curvature;   /* <psi_i' y_j^2> */
    double *coupling;   /* <psi_i y_i> */
    matrix residuals;   /* a row for each group, holding the k x k matrix <psi_i y_j> */
    matrix covariances; /* the same for <y_i y_j> */
    double share;       /* of all samples, in one group */
} pair_equations;

/* Groups of positions that are enough for the estimate, and cost little. Returns how many. */
int cubica_trust_groups(job *job, int64_t samples, int64_t most_samples, int unit,
                        const cubica_span **groups);

pair_equations cubica_new_equations(job *job, const dataset *data, constraint constraint,
                                    const pass *grouped);

/* The expected power of source j in output i, relative to that of source i. */
matrix cubica_predict_leaks(job *job, const pair_equations *equations);

/* The leak of a pair that is turned by an arbitrary angle, and the least leak both ways that is flagged as
 * such. */
constexpr double ARBITRARY_LEAK = 0.2;
constexpr double FLAGGED_LEAK = 0.1;

static inline void mark_arbitrary(matrix leaks, int i, int j) {
    AT(leaks, i, j) = AT(leaks, j, i) = ARBITRARY_LEAK;
}

/* A fit to sources that its method cannot tell apart finds chance structure, and then predicts leaks of a
 * percent. Marks the pairs that leak much by `doubts`, and of which neither source has a feature. */
void cubica_mark_featureless(matrix leaks, matrix doubts, const bool *featureless);

/* In dB, and finite. */
static inline double predicted_sir(matrix leaks, int source) {
    double total = 1e-15;
    for (int other = 0; other < leaks.rows; other++)
        total += AT(leaks, source, other);
    return -10 * log10(total);
}

/* The same for a method that is defined by scores. One pass, over part of the data if there are many. */
matrix cubica_leaks_of_scores(job *job, const dataset *data, const scores *scores, constraint constraint,
                              matrix unmixing);

#endif
