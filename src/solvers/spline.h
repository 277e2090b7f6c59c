/* Learns a source's score, -p'/p, from a histogram of it. */
#ifndef CUBICA_SPLINE_H
#define CUBICA_SPLINE_H

#include "prepare/histogram.h"

typedef struct {
    double entropy; /* in nats */
    bool held_back; /* a score with more information would have fitted better */
} learned_score;

/* Writes the SPLINE_PARAMETERS of SCORE_SPLINE, for a score with at most this much Fisher information. */
learned_score cubica_learn_score(const histogram *histogram, double most_information, double *spline);

#endif
