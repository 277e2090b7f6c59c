/* What is measured of a component before it is judged. */
#ifndef CUBICA_QUALITY_ARTIFACTS_FEATURES_H
#define CUBICA_QUALITY_ARTIFACTS_FEATURES_H

#include "cubica/artifacts.h"
#include "quality/artifacts/events.h"
#include "quality/artifacts/scalp.h"

typedef struct {
    double slow_share; /* of the power, hum aside, below SLOW_HZ */
    double hum_share, hum_hertz;
    double fast_ratio; /* the density above FAST_HZ over that of the brain's rhythms; 0 if out of reach */
} spectrum_features;

enum { SLOW_HZ = 5, RHYTHMS_FROM_HZ = 2, RHYTHMS_TO_HZ = 15, FAST_HZ = 25 };

typedef struct {
    bool covers_eyes;    /* there are electrodes by both eyes, and enough far from them */
    int strongest;       /* channel */
    double second;       /* the next strongest channel's weight, as a share of that one's */
    double from_top;     /* of the strongest channel, as in scalp.h; negative if it has no place */
    int by_eyes[2];      /* the strongest channel by either eye, then by the other */
    double balance;      /* the second of these weights over the first: negative for opposite signs */
    double eye_contrast; /* the first over the RMS far from the eyes; 0 if a stronger one is elsewhere */
    double eye_fit;      /* the share of the pattern's variance that a dipole in both eyes explains */
} pattern_features;

/* The best match among the EOG or ECG channels. */
typedef struct {
    const char *channel;
    double strength; /* |correlation| for EOG; the share of variance locked to the beats for ECG */
} monitor_match;

typedef struct {
    spectrum_features spectrum;
    pattern_features pattern;
    double variance_share, minutes;
    double dominance; /* the greatest share that it has of any channel's variance */
    slow_peaks peaks;
    double beats_a_minute, beat_share; /* of the component's own beats; 0 if it has none */
    monitor_match eog, ecg;
} features;

spectrum_features cubica_spectrum_features(job *job, const double *powers, int bins, double sample_rate);
pattern_features cubica_pattern_features(job *job, const double *weights, int channels, const scalp *head);

/* In rules.c. */
cubica_artifact cubica_judge(job *job, const features *f, const cubica_signals *x);

#endif
