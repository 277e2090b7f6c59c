/* The step that AuxIVA and ILRMA share. Both take each source's spectrum to be Gaussian, with a variance
 * that is a sum of patterns over bins times their activations over frames, and alternate between the
 * unmixing and that variance. AuxIVA has a single, flat pattern. */
#ifndef CUBICA_ROOM_DEMIX_H
#define CUBICA_ROOM_DEMIX_H

#include "room/spectra.h"

typedef enum { LAPLACE_IVA, GAUSS_IVA, LOW_RANK } source_model;

typedef struct demixer demixer;

demixer *cubica_new_demixer(job *job, const spectra *all, int most_bases);
int64_t cubica_demixer_bytes(const job *job, int strips, int frames, int sources, int bases);

/* Forgets the variances, and learns them anew from the present outputs. */
void cubica_start_model(job *job, demixer *state, source_model model, int bases);

/* Updates the unmixing, then the variances. Returns the angle that the filters turned by, as a root mean
 * square over sources and bins in which loud bins count most. */
double cubica_demix_step(job *job, demixer *state);

#endif
