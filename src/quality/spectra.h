/* Power spectra, by Welch's method on frames spread evenly over a span. */
#ifndef CUBICA_QUALITY_SPECTRA_H
#define CUBICA_QUALITY_SPECTRA_H

#include "quality/rows.h"

/* The least length that the Fourier kernels take and that holds this many samples, up to 65536. */
int cubica_frame_length(double samples);

/* Row r columns + c holds the length / 2 + 1 powers of row r during the c-th of `columns` equal parts of the
 * span, on a common but arbitrary scale. */
matrix cubica_power_spectra(job *job, const row_source *source, cubica_span span, int length, int columns);

#endif
