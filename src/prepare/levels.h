/* What a channel's values say of how it was stored: its rounding noise, and whether it clipped. */
#ifndef CUBICA_PREPARE_LEVELS_H
#define CUBICA_PREPARE_LEVELS_H

#include "base/remarks.h"
#include "prepare/survey.h"

/* The standard deviation of a channel's rounding error, in the survey's units. The bound costs nothing; the
 * estimates, one a channel, read and sort an excerpt. */
double cubica_rounding_bound(const survey *survey, int channel);
double *cubica_rounding_noise(job *job, const survey *survey);

void cubica_warn_of_clipping(job *job, const survey *survey, remarks *remarks);

#endif
