/* What the measures against a known truth share. */
#ifndef CUBICA_QUALITY_TRUTH_H
#define CUBICA_QUALITY_TRUTH_H

#include "quality/rows.h"

#include <math.h>

/* Fails unless the views can be scored against each other, silence aside. */
void cubica_check_scorable(job *job, const cubica_signals *references, const cubica_signals *estimates);

/* Fails if a channel's energy shows it to be silent, or beyond doubles. `role` is "reference" or the like. */
void cubica_check_energy(job *job, const cubica_signals *x, int channel, const char *role, double energy);

/* The work of cubica_match and cubica_bss_eval. */
void cubica_match_sources(job *job, const cubica_signals *references, const cubica_signals *estimates,
                          double *correlation, double *snr, double *si_sdr, int *permutation);
void cubica_evaluate_sources(job *job, const cubica_signals *references, const cubica_signals *estimates,
                             double *sdr, double *sir, double *sar, int *permutation);

static inline double decibels(double wanted, double unwanted) {
    return wanted > 0 ? 10 * log10(wanted / unwanted) : -INFINITY;
}

/* Stores an entry of a result that the caller may not want. */
#define OFFER(results, index, value) ((results) ? (void)((results)[index] = (value)) : (void)0)

#endif
