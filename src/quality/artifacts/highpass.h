/* The high-pass, for use inside a job. */
#ifndef CUBICA_QUALITY_ARTIFACTS_HIGHPASS_H
#define CUBICA_QUALITY_ARTIFACTS_HIGHPASS_H

#include "cubica/artifacts.h"
#include "quality/artifacts/runs.h"

/* Lives in the job's memory. */
cubica_highpass *cubica_new_highpass(job *job, const cubica_signals *x, double hertz, run_list runs);

#endif
