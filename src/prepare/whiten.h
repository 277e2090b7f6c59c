/* From the caller's samples to white ones, in as many dimensions as they really have. */
#ifndef CUBICA_PREPARE_WHITEN_H
#define CUBICA_PREPARE_WHITEN_H

#include "base/remarks.h"
#include "prepare/survey.h"

/* z = whitening u and u = colouring z, for the survey's centred channels u. */
typedef struct {
    matrix whitening, colouring;
} basis;

/* Every dimension that stands out from the rounding noise. Warns of those that do not. */
basis cubica_find_rank(job *job, const survey *survey, remarks *remarks);

typedef struct {
    survey survey;
    dataset white;
    matrix colouring;
    matrix covariance; /* of z: the identity, unless the options forbid whitening */
    matrix start;      /* the options' start as a matrix on z; or null values */
} prepared;

/* Follows the options' components, start, whiten and centre. */
prepared cubica_prepare(job *job, const survey *survey, precision precision, remarks *remarks);

/* What a channel of the survey is multiplied by to return to the caller's units, relative to the largest. */
double *cubica_relative_units(job *job, const survey *survey);

#endif
