/* Solving on ever larger subsamples, and last on all samples, so that few passes are long ones. */
#ifndef CUBICA_METHODS_LADDER_H
#define CUBICA_METHODS_LADDER_H

#include "methods/method.h"

typedef struct {
    dataset *data;
    matrix covariance; /* a subsample of white data is not quite white */
    bool first, last;
} rung;

typedef outcome (*rung_solver)(fit *fit, const rung *rung, void *context);

/* Calls the solver for each rung, and leaves the last outcome in the fit. With `keeps_covariance`, or after a
 * missed spike, fit->unmixing is first changed to give the sources the covariance that they had on the rung
 * before. */
void cubica_climb_ladder(fit *fit, bool keeps_covariance, rung_solver solve, void *context);

/* The same with `keeps_covariance`, but on one subsample at most. */
void cubica_climb_first_rung(fit *fit, rung_solver solve);

/* Packs a subsample and sets its covariance. False if it would take too much memory, or misses a dimension,
 * as it may a rare source. */
bool cubica_measure_rung(const fit *fit, rung *rung);

/* Scales each row to unit variance. */
void cubica_unit_variance(job *job, matrix unmixing, matrix covariance);

#endif
