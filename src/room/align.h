/* Repairs bins, and whole bands, whose outputs have settled in another order than the rest. */
#ifndef CUBICA_ROOM_ALIGN_H
#define CUBICA_ROOM_ALIGN_H

#include "room/spectra.h"

/* Reorders each bin's unmixing rows. */
void cubica_align_bins(job *job, const spectra *all);

#endif
