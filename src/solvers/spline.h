/* Learns a source's score, -p'/p, from a histogram of it. */
#ifndef CUBICA_SPLINE_H
#define CUBICA_SPLINE_H

#include "prepare/histogram.h"

/* Writes the SPLINE_PARAMETERS of SCORE_SPLINE. Returns the source's entropy in nats. */
double cubica_learn_score(const histogram *histogram, double *spline);

#endif
