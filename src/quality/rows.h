/* Channels, or a model's components, as rows of doubles a stretch at a time. */
#ifndef CUBICA_QUALITY_ROWS_H
#define CUBICA_QUALITY_ROWS_H

#include "engine/blocks.h"
#include "linalg/matrix.h"

/* The rows are weights x + offsets. No weights stand for the identity. */
typedef struct {
    const cubica_signals *x;
    matrix weights;
    const double *offsets; /* or null */
} row_source;

static inline row_source channels_of(const cubica_signals *x) {
    return (row_source){x};
}

static inline int row_count(const row_source *source) {
    return source->weights.values ? source->weights.rows : source->x->channels;
}

static inline double *row_of(tile rows, int64_t row) {
    return tile_from(rows, row).values;
}

static inline tile new_rows(job *job, int64_t rows, int64_t count) {
    return cubica_new_tile(job, cubica_kernels(DOUBLE), rows, count);
}

/* The same rows, from a later sample on. */
static inline tile rows_after(tile rows, int64_t samples) {
    return (tile){(double *)rows.values + samples, rows.stride};
}

/* Writes samples first to first + count - 1, checked to be finite, and zeros for those outside the
 * recording. Reports no progress: see cubica_poll_at. */
void cubica_read_rows(job *job, const row_source *source, int64_t first, int64_t count, tile out);

/* Part of one row, which the task may overwrite. */
typedef struct {
    double *values;
    int64_t first;
    int count, row;
} row_stretch;

typedef void (*row_task)(void *context, const row_stretch *stretch);

/* Rows go in parallel and each row's stretches in order, so a row's sums have the same bits for any thread
 * count. */
void cubica_for_each_row(job *job, const row_source *source, row_task task, void *context);

/* The mean of a_i b_j over the samples, which both have equally many of. */
matrix cubica_mean_products(job *job, const row_source *a, const row_source *b);

/* How many samples of this many rows to read at once: a multiple of TILE. */
int cubica_stretch_length(int rows);

#endif
