/* The samples of a fit, as z = whitening (x scale - shift), and the passes that are its only way to them.
 *
 * A pass takes flat inputs and gives flat sums. It runs over chunks whose edges depend on the data's shape
 * alone, and their sums are added in order, so the bits do not depend on the number of threads. */
#ifndef CUBICA_ENGINE_DATASET_H
#define CUBICA_ENGINE_DATASET_H

#include "engine/selection.h"
#include "kernels/kernels.h"
#include "linalg/matrix.h"

typedef enum { TIME, COSINE, DOMAINS } domain;

typedef struct {
    const cubica_signals *x;
    selection selected;
    const double *scale, *shift; /* for each channel; or both null */
    matrix whitening;            /* null values stand for the identity */
    precision precision;
    void *resident[DOMAINS]; /* packed tiles of z; without them each pass works from x */
    bool kept_afar;          /* a cluster's workers are asked to keep the tiles */
} dataset;

static inline int dataset_rows(const dataset *data) {
    return data->whitening.values ? data->whitening.rows : data->x->channels;
}

static inline int64_t dataset_samples(const dataset *data) {
    return data->selected.samples;
}

/* The same transform of other samples. */
static inline dataset dataset_of(const dataset *data, selection selected) {
    return (dataset){data->x, selected, data->scale, data->shift, data->whitening, data->precision};
}

/* Packs z into memory from the job, if the budget allows: worth it from the second pass on. */
void cubica_keep_resident(job *job, dataset *data, domain domain);

/* All of z as whole rows. Fails if they do not fit the budget. */
tile cubica_resident_rows(job *job, const dataset *data);

/* passes.h says what each computes. */
typedef enum {
    PASS_MOMENTS,
    PASS_SURVEY,
    PASS_COPY,
    PASS_FIRST_BAD,
    PASS_PAIRS,
    PASS_TENSOR,
    PASS_SCORE,
    PASS_PROJECTION,
    PASS_LAGGED,
    PASS_HISTOGRAM,
    PASS_RADII,
    PASS_MARKS,
    PASS_QUIET,
    PASS_KINDS
} pass_kind;

typedef struct {
    pass_kind kind;
    int flags;
    domain domain;
    matrix unmixing; /* the pass sees y = unmixing z; null values stand for the identity */
    matrix parameters;
    /* Spans of positions to be summed one by one, each as if it were all there is; or null for the whole.
     * In the cosine domain they start at multiples of TILE, and stop at one or at the end. */
    const cubica_span *groups;
    int group_count;
} pass;

static inline int rows_seen(const dataset *data, const pass *pass) {
    return pass->unmixing.values ? pass->unmixing.rows : dataset_rows(data);
}

static inline int count_groups(const pass *pass) {
    return pass->groups ? pass->group_count : 1;
}

/* Returns one row of sums for each group. */
matrix cubica_run_pass(job *job, const dataset *data, const pass *pass);

#endif
