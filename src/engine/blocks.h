/* A view's samples, tile by tile and in order, for work that is not a pass of a fit. */
#ifndef CUBICA_ENGINE_BLOCKS_H
#define CUBICA_ENGINE_BLOCKS_H

#include "base/job.h"
#include "kernels/kernels.h"

/* Bytes for padded(count) reals: an odd number of cache lines, so that rows do not compete for cache sets. */
static inline ptrdiff_t row_stride(const kernels *kernels, int64_t count) {
    return (round_up(count, ROW_PADDING) * (int64_t)kernels->size / 64 | 1) * 64;
}

/* Of one sample of every channel. */
static inline int64_t sample_bytes(const cubica_signals *x) {
    return (int64_t)cubica_type_size(x->type) * x->channels;
}

/* Zeroed rows with room for padded(count) reals. */
tile cubica_new_tile(job *job, const kernels *kernels, int64_t rows, int64_t count);

/* Fail unless the view, or the buffer, makes sense. */
void cubica_check_view(job *job, const cubica_signals *x);
void cubica_check_buffer(job *job, const cubica_buffer *out);

/* "channel 3", or `channel "Cz"` if the view has names. */
const char *cubica_channel_label(job *job, const cubica_signals *x, int channel);

[[noreturn]] void cubica_refuse_value(job *job, const cubica_signals *x, int64_t sample, int channel,
                                      double value);

/* Samples first to first + count - 1 of x as doubles, in rows that the task may overwrite. `spare` has the
 * rows that were asked for. Both belong to `thread`. Returning false says that the samples are not finite. */
typedef struct {
    tile samples, spare;
    int64_t first;
    int count; /* TILE, but for the last */
    int thread;
} sample_block;

typedef bool (*block_task)(void *context, const sample_block *block);

/* Runs the task on every tile, on at most job->threads threads; `work` is its multiply-adds a sample. */
void cubica_for_each_block(job *job, const cubica_signals *x, int spare_rows, double work, block_task task,
                           void *context);

/* The same with no reports of progress, for an x that is only a part of the work. */
void cubica_for_each_block_quietly(job *job, const cubica_signals *x, int spare_rows, double work,
                                   block_task task, void *context);

/* All of x, checked to be finite, as rows of the given kernels' precision followed by `extra` zeros. */
tile cubica_load_rows(job *job, const cubica_signals *x, const kernels *kernels, int64_t extra);

/* Whether the first `rows` rows of doubles are all finite. */
bool cubica_finite_rows(const kernels *wide, tile samples, int rows, int count);

static inline cubica_buffer buffer_from(const cubica_buffer *out, int64_t first) {
    cubica_buffer rest = *out;
    rest.data = (char *)out->data + first * out->sample_stride;
    return rest;
}

#endif
