/* Learns a source's score, -p'/p, from a histogram of it. */
#ifndef CUBICA_SOLVERS_SPLINE_H
#define CUBICA_SOLVERS_SPLINE_H

#include "prepare/histogram.h"

typedef struct {
    double entropy;     /* in nats */
    double information; /* Fisher's, as expected out of sample; a Gaussian has 1 */

    bool held_back; /* a score with more information would have fitted better */
} learned_score;

/* The histogram is of source `own`, among several of unit variance that were unmixed from the same samples.
 */
typedef struct {
    double most_information;
    double persistence; /* the size of its correlation from one sample to the next */
    int sources, own;
    const double *inverse_informations; /* of each source, as last learned; at most 1 */
} score_setting;

/* Writes the SPLINE_PARAMETERS of SCORE_SPLINE. */
learned_score cubica_learn_score(const histogram *histogram, const score_setting *setting, double *spline);

/* The log of the likelihood ratio of the histogram to a standard Gaussian, less what chance gives on average.
 */
double cubica_evidence_against_gaussian(const histogram *histogram);

#endif
