/* The best rotation of one pair: y_i <- c y_i + s y_j, y_j <- c y_j - s y_i, with c and s of the angle. */
#ifndef CUBICA_SOLVERS_PAIR_H
#define CUBICA_SOLVERS_PAIR_H

#include "solvers/descent.h"

typedef struct {
    bool third, fourth; /* which cumulants count */
    bool approximate;   /* drop the A8 term: the paper's eq. 15 */
} contrast_kind;

/* Of a white pair (u, v): <u^(3-k) v^k> and <u^(4-k) v^k>. */
typedef struct {
    double third[4], fourth[5];
} pair_moments;

/* A pair's contrast is a constant + Re(z4 exp(-4i phi) + z8 exp(-8i phi)). */
typedef struct {
    double z4_re, z4_im, z8_re, z8_im;
} harmonics;

/* Blaschke and Wiskott (2004), eq. 13 and appendix B. A4 = |z4| and A8 = |z8|. */
harmonics cubica_pair_harmonics(const pair_moments *moments, contrast_kind kind);

/* The maximiser, in [-pi/4, pi/4]. */
double cubica_pair_angle(harmonics z);

/* Enters a pair into a probe of the negated contrast, and raises the residual to the size of its angle. */
void cubica_probe_pair(probe *probe, int i, int j, harmonics z);

/* For cubica_descend on such probes. */
descent_limits cubica_pair_limits(double tolerance, int max_iterations);

#endif
