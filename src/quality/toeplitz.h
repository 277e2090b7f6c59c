/* Least squares on delayed copies of several signals, whose Gram matrix is block Toeplitz. */
#ifndef CUBICA_QUALITY_TOEPLITZ_H
#define CUBICA_QUALITY_TOEPLITZ_H

#include "linalg/matrix.h"

/* Entry a n + j of a row stands for signal j of n, delayed by a. Row i of `gram` holds the inner products of
 * signal i, which has unit energy, with each of these; a row of `targets` holds a target's. Replaces each
 * target by the weights of its projection, and sets `energies` to the projections' energies. */
void cubica_project_on_delays(job *job, matrix gram, matrix targets, double *energies);

#endif
