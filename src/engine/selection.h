/* Which samples a fit sees. They are numbered from 0 without gaps: their "positions". */
#ifndef CUBICA_ENGINE_SELECTION_H
#define CUBICA_ENGINE_SELECTION_H

#include "base/job.h"

/* Samples start, start + step, ..., which take `count` positions from `position` on. Lags stay inside one. */
typedef struct {
    int64_t start, count, position;
} piece;

typedef struct {
    const piece *pieces;
    int64_t piece_count;
    int64_t step;
    int64_t samples;
} selection;

/* Every `step`-th sample of the options' segments, less their excluded spans. Fails if those do not fit. */
selection cubica_select_runs(job *job, int64_t samples, int64_t step);

/* The same with the options' decimation: what a fit sees. */
selection cubica_select_samples(job *job, int64_t samples);

void cubica_sort_spans(cubica_span *spans, int64_t count);

/* Without these spans of samples, which may be in any order. */
selection cubica_select_except(job *job, const selection *from, const cubica_span *spans, int64_t count);

/* These spans of positions, one after another. They may repeat. */
selection cubica_select_positions(job *job, const selection *from, const cubica_span *spans, int64_t count);

selection cubica_select_every(job *job, const selection *from, int64_t factor);

const piece *cubica_piece_at(const selection *selection, int64_t position);
const piece *cubica_longest_piece(const selection *selection);
int64_t cubica_sample_at(const selection *selection, int64_t position);

/* `count` spans of positions, evenly spread, each of at most `longest` and starting at a multiple of `unit`.
 */
cubica_span *cubica_spread_spans(job *job, int64_t samples, int count, int64_t longest, int unit);

#endif
