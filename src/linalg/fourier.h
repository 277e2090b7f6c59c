/* Tables for the kernels' Fourier and cosine transforms. */
#ifndef CUBICA_LINALG_FOURIER_H
#define CUBICA_LINALG_FOURIER_H

#include "base/job.h"
#include "kernels/kernels.h"

/* `length` is a power of two, 32 or more. The tables serve both precisions and any number of threads. */
fourier_tables cubica_fourier_tables(job *job, int length);

#endif
