/* Goes through a view block by block, so that it need not fit in memory. */
#include "writer.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 21 }; /* enough work for a transform to share among threads */

static cubica_status report(const cubica_options *options, const char *stage, int64_t done, int64_t total,
                            cubica_error *error) {
    cubica_progress progress = {stage, 0, (double)done / (double)total};
    if (options && options->progress && options->progress(options->progress_context, &progress))
        return cubica_set_error(error, CUBICA_CANCELLED, "cancelled while %s", stage);
    return CUBICA_OK;
}

static cubica_status copy_part(const cubica_signals *x, int64_t first, int64_t count, cubica_buffer out,
                               const char *stage, const cubica_options *options, cubica_error *error) {
    TRY(report(options, stage, first, x->samples, error));
    if (!x->data && x->type == out.type) /* `out` is interleaved, so the reader can fill it with no copy */
        return x->read(x->context, x->origin + first, count, out.data, error ? error : &(cubica_error){});
    cubica_signals part = cubica_slice(x, first, count);
    return cubica_copy(&part, &out, error);
}

cubica_status cubica_for_blocks(const cubica_signals *x, cubica_type type, int64_t multiple,
                                const char *stage, const cubica_options *options, cubica_block_visitor visit,
                                void *context, cubica_error *error) {
    int64_t row = x->channels * (int64_t)cubica_type_size(type);
    int64_t step = smaller(larger(BLOCK_BYTES / row / multiple, 1) * multiple, x->samples);
    void *data = malloc(step * row);
    cubica_status status = data ? CUBICA_OK : out_of_memory(error);
    for (int64_t first = 0; status == CUBICA_OK && first < x->samples; first += step) {
        cubica_signals block = cubica_interleaved(data, type, smaller(step, x->samples - first), x->channels);
        block.origin = first;
        status = copy_part(x, first, block.samples, cubica_interleaved_buffer(data, type, x->channels), stage,
                           options, error);
        if (status == CUBICA_OK)
            status = visit(context, &block, error);
    }
    free(data);
    return status;
}

cubica_status cubica_load(cubica_signals *view, void **storage, const cubica_options *options,
                          cubica_error *error) {
    cubica_type type = floating_type(view);
    int64_t row = view->channels * (int64_t)cubica_type_size(type), step = BLOCK_BYTES / row;
    *storage = reallocarray(nullptr, larger(view->samples, 1), row);
    if (!*storage)
        return out_of_memory(error);
    cubica_buffer out = cubica_interleaved_buffer(*storage, type, view->channels);
    for (int64_t first = 0; first < view->samples; first += step)
        TRY(copy_part(view, first, smaller(step, view->samples - first), buffer_at(out, first, 0), "reading",
                      options, error));
    point_at(view, cubica_interleaved(*storage, type, view->samples, view->channels));
    return CUBICA_OK;
}

typedef struct {
    const char *path;
    cubica_range *ranges;
} measuring;

static cubica_status measure_block(void *context, const cubica_signals *block, cubica_error *error) {
    const measuring *job = context;
    for (int64_t t = 0; t < block->samples; t++)
        for (int c = 0; c < block->channels; c++) {
            double value = block_value(block, t, c);
            cubica_range *range = &job->ranges[c];
            if (!isfinite(value))
                return cubica_set_error(error, CUBICA_BAD_INPUT,
                                        "%s: sample %lld of channel %d is %s, which this format cannot hold",
                                        job->path, (long long)(block->origin + t + 1), c + 1,
                                        isnan(value) ? "NaN" : "infinite");
            range->low = value < range->low ? value : range->low;
            range->high = value > range->high ? value : range->high;
            range->whole = range->whole && value == rint(value);
        }
    return CUBICA_OK;
}

cubica_status cubica_measure_ranges(const cubica_signals *x, const char *path, const cubica_options *options,
                                    cubica_range *ranges, cubica_error *error) {
    for (int c = 0; c < x->channels; c++)
        ranges[c] = (cubica_range){INFINITY, -INFINITY, true};
    measuring job = {path, ranges};
    return cubica_for_blocks(x, floating_type(x), 1, "measuring", options, measure_block, &job, error);
}
