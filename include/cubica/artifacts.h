/* Cleaning EEG: the high-pass that a fit needs, and labels for the components that are not brain.
 *
 *     cubica_highpass_open(&raw, 1, &options, &filter, &error);
 *     x = *cubica_highpass_signals(filter);          or, faster if it fits, a cubica_copy of that
 *     options.segments = cubica_highpass_runs(filter, &options.segment_count);
 *     cubica_fit(&x, &options, &model, &error);
 *     cubica_find_artifacts(model, &x, NULL, NULL, &options, artifacts, &error);
 *     cubica_remove(model, &raw, ...);
 */
#ifndef CUBICA_ARTIFACTS_H
#define CUBICA_ARTIFACTS_H

#include "model.h"

/* A zero-phase filter that passes all from `hertz` up, halves hertz / 2, and takes out offsets and drift.
 * One thread at a time may use it. */
typedef struct cubica_highpass cubica_highpass;

/* Needs x's sample rate, and x's samples and names for as long as the filter lives. Reads the options'
 * segments and `exclude`. It also leaves out stretches in which no channel changes, such as the zeros that
 * pad a file, and cuts at glitches. Each run that remains is filtered by itself, mirrored at its ends. */
CUBICA_API cubica_status cubica_highpass_open(const cubica_signals *x, double hertz,
                                              const cubica_options *options, cubica_highpass **filter,
                                              cubica_error *error);
CUBICA_API void cubica_highpass_free(cubica_highpass *filter);

/* A streamed view of the filtered samples, with zeros outside the runs. Any slice of it has the same bits as
 * that part of the whole. A flat channel becomes exact zeros. */
CUBICA_API const cubica_signals *cubica_highpass_signals(const cubica_highpass *filter);

/* The runs, at least one: the segments for a fit. */
CUBICA_API const cubica_span *cubica_highpass_runs(const cubica_highpass *filter, int64_t *count);

typedef enum {
    CUBICA_NO_ARTIFACT,
    CUBICA_BLINK,
    CUBICA_EYE_MOVEMENT,
    CUBICA_HEARTBEAT,
    CUBICA_MUSCLE,
    CUBICA_MAINS_HUM
} cubica_artifact_kind;

/* "blink", "eye movement", "heartbeat", "muscle" or "mains hum"; NULL for none. */
CUBICA_API const char *cubica_artifact_name(cubica_artifact_kind kind);

typedef struct {
    cubica_artifact_kind kind;
    char evidence[320]; /* for no artifact: empty, or why a suspect is spared */
} cubica_artifact;

/* Fills one entry for each component of an instantaneous model. x is the high-passed recording, with a sample
 * rate and, for scalp patterns to count, 10-20 or 10-10 names. `eog` and `ecg` are such channels over the
 * same samples, filtered or not, or NULL. Reads the options' segments and `exclude`. In doubt it labels
 * nothing; docs/quality.md gives the rules. */
CUBICA_API cubica_status cubica_find_artifacts(const cubica_model *model, const cubica_signals *x,
                                               const cubica_signals *eog, const cubica_signals *ecg,
                                               const cubica_options *options, cubica_artifact *artifacts,
                                               cubica_error *error);

#endif
