/* What formats are given when they write. */
#ifndef CUBICA_IO_WRITER_H
#define CUBICA_IO_WRITER_H

#include "file.h"

typedef struct {
    double low, high;
    bool whole; /* every sample is a whole number */
} cubica_range;

struct cubica_writer {
    cubica_outputs *outputs;
    cubica_pool *pool; /* lasts until the writing is done */
    const char *path;
    FILE *stream; /* at `path`; the caller checks it for errors */

    cubica_type type; /* CUBICA_F32 or CUBICA_F64 */
    int channels;
    int64_t samples;
    double sample_rate;
    const char *const *names, *const *units;
    const cubica_range *ranges; /* if the format needs them */
    const cubica_annotation *annotations;
    int64_t annotation_count;
    cubica_date start;
    void *state; /* the format's own */
};

struct cubica_rewriting {
    cubica_outputs *outputs;
    cubica_pool *pool;
    const char *path;
    FILE *stream;
    cubica_file *file;
    const int *channels;
    cubica_signals replacement; /* for those channels; it may have none */
};

/* `block` is in memory and interleaved, and its origin counts from the start of the view. */
typedef cubica_status (*cubica_block_visitor)(void *context, const cubica_signals *block,
                                              cubica_error *error);

/* Hands over all of a view in order, as floats or doubles, in blocks that are a multiple of `multiple` long.
 * Reports to the options' progress callback. */
cubica_status cubica_for_blocks(const cubica_signals *x, cubica_type type, int64_t multiple,
                                const char *stage, const cubica_options *options, cubica_block_visitor visit,
                                void *context, cubica_error *error);
/* Refuses NaN and infinity, as something that `path` cannot hold. */
cubica_status cubica_measure_ranges(const cubica_signals *x, const char *path, const cubica_options *options,
                                    cubica_range *ranges, cubica_error *error);
/* All of the listed channels of the job's recording, with the replacement's samples where it has them. */
cubica_status cubica_merged_view(const cubica_rewriting *job, const int *channels, int count,
                                 cubica_signals *view, cubica_error *error);

static inline double block_value(const cubica_signals *block, int64_t sample, int channel) {
    int64_t at = sample * block->channels + channel;
    return block->type == CUBICA_F32 ? ((const float *)block->data)[at] : ((const double *)block->data)[at];
}

/* Gives a view other samples, and keeps its labels. */
static inline void point_at(cubica_signals *view, cubica_signals samples) {
    samples.sample_rate = view->sample_rate;
    samples.names = view->names;
    samples.count_from = view->count_from;
    *view = samples;
}

static inline cubica_type floating_type(const cubica_signals *x) {
    return x->type == CUBICA_F32 ? CUBICA_F32 : CUBICA_F64;
}

static inline cubica_status check_stream(FILE *stream, const char *path, cubica_error *error) {
    return ferror(stream) ? cubica_system_error(path, error) : CUBICA_OK;
}

cubica_status cubica_output_format(const char *path, const cubica_write_options *options,
                                   const cubica_format **format, cubica_error *error);
const cubica_options *cubica_outputs_options(const cubica_outputs *outputs);
[[gnu::format(printf, 3, 4)]]
cubica_status cubica_outputs_add_note(cubica_outputs *outputs, cubica_error *error, const char *format, ...);

#endif
