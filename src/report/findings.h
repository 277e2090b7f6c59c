/* Everything that the report says, gathered before any of it is written. */
#ifndef CUBICA_REPORT_FINDINGS_H
#define CUBICA_REPORT_FINDINGS_H

#include "cubica/report.h"
#include "quality/artifacts/scalp.h"
#include "quality/profile.h"

enum { DENSITY_BINS = 64, DENSITY_REACH = 4, WAVEFORM_COLUMNS = 300, SPECTROGRAM_COLUMNS = 256 };

/* The same few seconds of the first few channels or components. */
typedef struct {
    int rows;
    tile samples;
    matrix spectrograms; /* rows x SPECTROGRAM_COLUMNS spectra */
} clips;

typedef struct {
    int count; /* of references; 0 if there are none */
    int *component;
    double *si_sdr;          /* null for a convolutive model, whose filtering it would count as error */
    double *sdr, *sir, *sar; /* null where BSS Eval does not apply */
} reference_scores;

typedef struct {
    const cubica_model *model;
    cubica_report_options contents;
    cubica_signals x; /* with the model's names and rate where it had none */
    int components;
    int shown; /* the leading components, which the members below describe */

    matrix patterns; /* components x channels: how strongly each reaches each */
    const double *predicted_sir, *stability;
    const int64_t *arbitrary;
    bool *removed;

    const row_profile *profiles;
    int waveform_columns;
    matrix spectra, dependence;
    scalp head;
    reference_scores scores;

    cubica_span heard; /* empty unless this is sound */
    clips mixtures, sources;
} findings;

findings cubica_gather_findings(job *job, const cubica_model *model, const cubica_signals *x,
                                const cubica_report_options *contents);

/* The `wanted` samples in which the chosen components (or all, if null) swing the most. */
cubica_span cubica_liveliest_span(const findings *f, const bool *chosen, int64_t wanted);

#endif
