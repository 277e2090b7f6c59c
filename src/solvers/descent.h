/* Preconditioned L-BFGS on unmixing matrices (Ablin, Cardoso and Gramfort 2018). Steps are relative:
 * W <- (I + D) W, or exp(D) W with D antisymmetric if the sources are to stay uncorrelated. */
#ifndef CUBICA_SOLVERS_DESCENT_H
#define CUBICA_SOLVERS_DESCENT_H

#include "linalg/matrix.h"

/* An objective at one matrix. The solver allocates the matrices. */
typedef struct {
    double loss;
    double loss_noise; /* losses this close are not told apart; slopes decide instead */
    double residual;   /* what the tolerance applies to */
    matrix gradient;   /* antisymmetric if orthogonal */
    /* If orthogonal, the step of a pair alone is -gradient / curvature. If not, the pair's Hessian is
     * [[h_ij, 1], [1, h_ji]], and that of a scale h_ii + 1. */
    matrix curvature;
    matrix angles;      /* optional: each pair's own best angle, which also leads out of a saddle */
    double *row_losses; /* optional: the loss is their sum, less log det W */
} probe;

typedef struct {
    void *context;
    void (*evaluate)(void *context, matrix unmixing, probe *probe);
    /* Optional. Called on the matrix last evaluated, once it is accepted. May change the objective and the
     * probe with it, and then returns true. */
    bool (*adapt)(void *context, probe *probe);
    bool orthogonal;
    bool has_angles;
} objective;

typedef struct {
    double tolerance;
    int max_iterations;
    double curvature_floor;
    double longest_step; /* the length of a row of D; 0 for no limit */
    bool last_step;      /* on convergence, take one more step without evaluating it */
    double least_gain;   /* a few steps that together lower the loss by less count as convergence */
    bool by_rows;        /* a step that fails may be shortened in some rows alone; needs `row_losses` */
} descent_limits;

typedef struct {
    int iterations; /* times that the stopping rule was tested */
    bool converged;
    bool stalled; /* no step lowered the loss */
    double residual;
} outcome;

/* Improves `unmixing` in place. The options give the history and the number of line searches. */
outcome cubica_descend(job *job, const objective *objective, descent_limits limits, matrix unmixing);

/* Counts a step of any solver towards the job's progress. */
void cubica_count_step(job *job);

#endif
