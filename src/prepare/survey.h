/* A first look at the channels: whether they can be used, their scales, means and covariance. */
#ifndef CUBICA_PREPARE_SURVEY_H
#define CUBICA_PREPARE_SURVEY_H

#include "engine/dataset.h"

/* Each channel is scaled by a power of two, to a standard deviation near 1; all else is in those units. */
typedef struct {
    dataset centred; /* x scale - shift in double precision, where the shift is the mean */
    matrix covariance;
    matrix extremes; /* as from PASS_SURVEY, but of the centred channels */
    double accuracy; /* the rounding error of the covariance, relative to the variances */
} survey;

/* Fails on too few samples, and on NaN or infinity among those selected. */
survey cubica_survey_channels(job *job, const cubica_signals *x, selection selected);

/* The covariance of `transform` z about zero; null values stand for the identity. One pass. */
matrix cubica_second_moments(job *job, const dataset *data, matrix transform);

/* A few samples of z, a row for each channel. */
matrix cubica_copy_samples(job *job, const dataset *data, selection selected);

/* Up to a few thousand evenly spread values of each channel as the caller gave them, sorted, one row each. */
matrix cubica_sorted_excerpt(job *job, const survey *survey);

#endif
