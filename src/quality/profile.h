/* Everything that is asked of each row by itself, in two or three passes over the samples. */
#ifndef CUBICA_QUALITY_PROFILE_H
#define CUBICA_QUALITY_PROFILE_H

#include "cubica/quality.h"
#include "quality/rows.h"

/* What to find beyond the statistics. */
typedef struct {
    int density_bins; /* between -reach and reach standard deviations */
    double reach;
    int envelope_columns; /* at most the number of samples */
    int draws;            /* samples to keep, spread over the recording and the same for all rows */
    bool entropy;         /* needs draws */
} profile_plan;

typedef struct {
    double least, greatest;
} interval;

typedef struct {
    cubica_statistics statistics;
    double *density;
    interval *envelope;
    double *draws;
    int draw_count;
    double entropy; /* differential, in nats; -infinity for a flat row */
} row_profile;

row_profile *cubica_profile_rows(job *job, const row_source *source, profile_plan plan);

/* The same rows, less the means that their profiles found. */
row_source cubica_centred_rows(job *job, const row_source *source, const row_profile *profiles);

/* Draws that cubica_pair_information needs of this many rows. */
int cubica_draws_for_pairs(int rows);

/* The mutual information of each pair of rows, in bits. */
matrix cubica_pair_information(job *job, const row_profile *profiles, int rows);

#endif
