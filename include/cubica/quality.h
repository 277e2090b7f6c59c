/* How good a separation is: from the true mixing matrix, from the true sources, or blind.
 * docs/quality.md defines each measure. Matrices are row-major doubles, and ratios are in dB. A result
 * pointer may be NULL where that result is not wanted. A perfect separation's ratios may be infinite. */
#ifndef CUBICA_QUALITY_H
#define CUBICA_QUALITY_H

#include "options.h"

/* From the gain matrix, unmixing (sources x channels) times mixing (channels x sources). `deviations` are the
 * true sources' standard deviations; NULL means all 1. `unmixing_error` is E of Blaschke and Wiskott (2004),
 * eq. 17. Source j is best found in component permutation[j], with the SIR sir[j] of Naik (2012), eq. 11. */
CUBICA_API cubica_status cubica_score_gain(const double *unmixing, const double *mixing, int sources,
                                           int channels, const double *deviations, double *unmixing_error,
                                           double *amari, double *sir, int *permutation, cubica_error *error);

/* The next two take equally long views, with at least as many estimates as references and none silent.
 * Each result has an entry for each reference: reference j goes with estimate permutation[j]. */

/* Matches by the greatest summed |correlation|. `correlation` keeps its sign. SI-SDR ignores scale, sign and
 * mean; SNR forgives nothing. */
CUBICA_API cubica_status cubica_match(const cubica_signals *references, const cubica_signals *estimates,
                                      const cubica_options *options, double *correlation, double *snr,
                                      double *si_sdr, int *permutation, cubica_error *error);

enum { CUBICA_BSS_EVAL_TAPS = 512, CUBICA_BSS_EVAL_MAX_SOURCES = 64 };

/* BSS Eval version 3, matched by the greatest mean SIR. A single reference leaves nothing to interfere, so
 * asking for its `sir` is an error. */
CUBICA_API cubica_status cubica_bss_eval(const cubica_signals *references, const cubica_signals *estimates,
                                         const cubica_options *options, double *sdr, double *sir, double *sar,
                                         int *permutation, cubica_error *error);

typedef enum { CUBICA_FLAT, CUBICA_SUB_GAUSSIAN, CUBICA_GAUSSIAN, CUBICA_SUPER_GAUSSIAN } cubica_class;

/* "flat", "sub-Gaussian", "Gaussian" or "super-Gaussian". */
CUBICA_API const char *cubica_class_name(cubica_class kind);

/* A flat channel has zeros from `deviation` on. The standard errors allow for correlated samples. */
typedef struct {
    double mean, least, greatest, deviation;
    double skewness, skewness_error;
    double kurtosis, kurtosis_error; /* excess: 0 for a Gaussian */
    double kurtosis_z;               /* the kurtosis in standard errors of a Gaussian's */
    cubica_class kind;               /* Gaussian, as far as kurtosis can tell, while |kurtosis_z| <= 3 */
} cubica_statistics;

/* Fills one entry for each channel. */
CUBICA_API cubica_status cubica_describe(const cubica_signals *x, const cubica_options *options,
                                         cubica_statistics *statistics, cubica_error *error);

/* Fills channels x bins: the density of each standardised channel, in equal bins from -reach to reach. */
CUBICA_API cubica_status cubica_density(const cubica_signals *x, int bins, double reach,
                                        const cubica_options *options, double *density, cubica_error *error);

/* Fills channels x channels: the mutual information of each pair in bits, and zeros on the diagonal. */
CUBICA_API cubica_status cubica_dependence(const cubica_signals *x, const cubica_options *options,
                                           double *bits, cubica_error *error);

/* The mutual information, in bits a sample, that `unmixing` (components x channels) takes out of x. With
 * fewer components than channels, it is counted from the principal components of the rows' span. */
CUBICA_API cubica_status cubica_information_reduction(const cubica_signals *x, const double *unmixing,
                                                      int components, const cubica_options *options,
                                                      double *bits, cubica_error *error);

#endif
