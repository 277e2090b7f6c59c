/* Lagged covariances, for the second-order methods. */
#ifndef CUBICA_METHODS_LAGGED_H
#define CUBICA_METHODS_LAGGED_H

#include "methods/method.h"

/* The options' lags as one row, rising, in fitted samples. By default: up to `count` of them, every one at
 * first and then ever further apart, up to `reach`. A lag must be shorter than `longest_stretch`. */
matrix cubica_choose_lags(const fit *fit, int count, double reach, int64_t longest_stretch);

/* A copy that starts with lag 0. */
matrix cubica_with_lag_zero(job *job, matrix lags);

/* Runs a PASS_LAGGED. Returns a row for each group and lag in turn, holding the symmetrised covariance. */
matrix cubica_lagged_covariances(job *job, const dataset *data, const pass *request);

/* Finds the rotation that jointly diagonalises `whitening` M `whitening`' for the rows M of `covariances`.
 * Returns rotation x whitening. */
matrix cubica_diagonalise_covariances(job *job, matrix covariances, matrix whitening, descent_limits limits,
                                      outcome *outcome);

/* The tolerance and the most steps for that, from the options. */
descent_limits cubica_lagged_limits(const fit *fit);

/* Sets fit->leaks, given the covariances that were fitted: one for each window and lag. */
void cubica_predict_from_lags(fit *fit, matrix lags, matrix fitted);

#endif
