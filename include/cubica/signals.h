/* Views of multichannel samples. A view never owns or changes what it points to. */
#ifndef CUBICA_SIGNALS_H
#define CUBICA_SIGNALS_H

#include "status.h"

#include <stddef.h>
#include <stdint.h>

enum { CUBICA_MAX_CHANNELS = 4096 };

/* In the machine's byte order. Samples need not be aligned. */
typedef enum {
    CUBICA_F64,
    CUBICA_F32,
    CUBICA_I8,
    CUBICA_I16,
    CUBICA_I32,
    CUBICA_I64,
    CUBICA_U8,
    CUBICA_U16,
    CUBICA_U32,
    CUBICA_U64
} cubica_type;

/* Writes samples first to first + count - 1 of every channel to `out`, interleaved, in the view's type.
 * Calls never overlap, but come from any thread and in any order, and samples are asked for many times. */
typedef cubica_status (*cubica_reader)(void *context, int64_t first, int64_t count, void *out,
                                       cubica_error *error);

/* See cluster.h. */
typedef struct cubica_cluster cubica_cluster;

typedef struct {
    const void *data; /* NULL if the samples come from `read` */
    cubica_type type;
    int64_t samples;
    int channels;
    ptrdiff_t sample_stride;  /* bytes from one sample of a channel to the next */
    ptrdiff_t channel_stride; /* bytes from one channel to the next */

    cubica_reader read;
    void *context;
    int64_t origin; /* where this view starts in the whole recording; cubica_slice sets it */

    double sample_rate;       /* in hertz; 0 if unknown */
    const char *const *names; /* one for each channel, in UTF-8; or NULL */
    int count_from;           /* messages number samples, channels and components from this: 0 or 1 */

    const cubica_cluster
        *cluster; /* who holds the samples of a streamed view, and runs a fit's passes; or NULL */
} cubica_signals;

/* Where a call writes samples: CUBICA_F64 or CUBICA_F32, with strides in bytes. */
typedef struct {
    void *data;
    cubica_type type;
    ptrdiff_t sample_stride;
    ptrdiff_t channel_stride;
} cubica_buffer;

/* Samples start to stop - 1. */
typedef struct {
    int64_t start, stop;
} cubica_span;

CUBICA_API size_t cubica_type_size(cubica_type type);

CUBICA_API cubica_signals cubica_interleaved(const void *data, cubica_type type, int64_t samples,
                                             int channels);
CUBICA_API cubica_signals cubica_interleaved_f32(const float *data, int64_t samples, int channels);
CUBICA_API cubica_signals cubica_interleaved_f64(const double *data, int64_t samples, int channels);

/* One whole channel after another. */
CUBICA_API cubica_signals cubica_planar(const void *data, cubica_type type, int64_t samples, int channels);

/* Samples that are fetched when needed, so that they need not fit in memory. */
CUBICA_API cubica_signals cubica_streamed(cubica_reader read, void *context, cubica_type type,
                                          int64_t samples, int channels);

CUBICA_API cubica_signals cubica_slice(const cubica_signals *x, int64_t first, int64_t count);

CUBICA_API cubica_buffer cubica_interleaved_buffer(void *data, cubica_type type, int channels);
CUBICA_API cubica_buffer cubica_planar_buffer(void *data, cubica_type type, int64_t samples);

/* Converts any view to floating point, on the calling thread. NaN and infinity pass through. */
CUBICA_API cubica_status cubica_copy(const cubica_signals *x, const cubica_buffer *out, cubica_error *error);

#endif
