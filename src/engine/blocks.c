#include "engine/blocks.h"

#include "cubica/cluster.h"

#include <inttypes.h>
#include <math.h>

enum { READ_BYTES = 2 << 20, BYTES_BETWEEN_POLLS = 64 << 20, TILES_A_TASK = 4 };

/* Loading a value takes about as long as this many multiply-adds. */
constexpr double LOAD_WORK = 24;

tile cubica_new_tile(job *job, const kernels *kernels, int64_t rows, int64_t count) {
    ptrdiff_t stride = row_stride(kernels, count);
    return (tile){cubica_allocate_zeros(job, rows, stride), stride};
}

static bool is_sound(const cubica_cluster *cluster, const cubica_signals *x) {
    if (x->data || !cluster->run || !cluster->gather || !cluster->edges || cluster->blocks < 1)
        return false;
    for (int i = 0; i < cluster->blocks; i++)
        if (cluster->edges[i + 1] < cluster->edges[i])
            return false;
    return cluster->edges[0] == 0 && cluster->edges[cluster->blocks] >= x->origin + x->samples;
}

void cubica_check_view(job *job, const cubica_signals *x) {
    if (!x || (!x->data && !x->read && x->samples != 0) || !cubica_type_size(x->type) || x->samples < 0)
        cubica_fail(job, CUBICA_BAD_INPUT, "the view of the samples has no data, or an unknown type");
    if (x->cluster && !is_sound(x->cluster, x))
        cubica_fail(
            job, CUBICA_BAD_INPUT,
            "a cluster needs a streamed view, both callbacks, and edges that rise from 0 to the last sample");
    if (x->channels < 1)
        cubica_fail(job, CUBICA_BAD_INPUT, "there are no channels");
    if (x->channels > CUBICA_MAX_CHANNELS)
        cubica_fail(job, CUBICA_BAD_INPUT, "%d channels are more than the limit of %d%s", x->channels,
                    CUBICA_MAX_CHANNELS,
                    x->samples < x->channels ? "; if each row is a channel, transpose the data" : "");
}

void cubica_check_buffer(job *job, const cubica_buffer *out) {
    if (!out || !out->data || (out->type != CUBICA_F64 && out->type != CUBICA_F32))
        cubica_fail(job, CUBICA_BAD_INPUT, "the output buffer must hold 32- or 64-bit floating point");
}

const char *cubica_channel_label(job *job, const cubica_signals *x, int channel) {
    if (x->names && x->names[channel] && *x->names[channel])
        return cubica_print(job, "channel \"%s\"", x->names[channel]);
    return cubica_print(job, "channel %d", channel + x->count_from);
}

void cubica_refuse_value(job *job, const cubica_signals *x, int64_t sample, int channel, double value) {
    cubica_fail(job, CUBICA_BAD_INPUT, "sample %" PRId64 " of %s is %s; fill it or leave it out",
                x->origin + sample + x->count_from, cubica_channel_label(job, x, channel),
                isnan(value) ? "NaN" : "infinite (inf)");
}

/* A stretch of x in memory: x's own, or `buffer` once it has been read into. */
static cubica_signals fetch(job *job, const cubica_signals *x, int64_t first, int64_t count, void *buffer) {
    if (x->data)
        return cubica_slice(x, first, count);
    cubica_error error = {CUBICA_IO_FAILED, "the read callback failed"};
    cubica_status status = x->read(x->context, x->origin + first, count, buffer, &error);
    if (status != CUBICA_OK)
        cubica_fail(job, status, "%s", error.message);
    return cubica_interleaved(buffer, x->type, count, x->channels);
}

typedef struct {
    const kernels *wide;
    cubica_signals stretch;
    int64_t first;
    const sample_block *blocks; /* one a thread */
    block_task task;
    void *context;
    int64_t *first_bad; /* one a thread */
} block_walk;

static void walk_tiles(void *context, int64_t index, int thread) {
    const block_walk *walk = context;
    int64_t start = index * TILES_A_TASK * TILE;
    int64_t stop = MIN(start + (int64_t)TILES_A_TASK * TILE, walk->stretch.samples);
    for (int64_t first = start; first < stop; first += TILE) {
        sample_block block = walk->blocks[thread];
        block.first = walk->first + first;
        block.count = (int)MIN(TILE, stop - first);
        cubica_signals part = cubica_slice(&walk->stretch, first, block.count);
        walk->wide->load(&part, nullptr, nullptr, block.samples);
        if (!walk->task(walk->context, &block))
            walk->first_bad[thread] = MIN(walk->first_bad[thread], block.first);
    }
}

static void fail_if_not_finite(job *job, const block_walk *walk, const cubica_signals *x, int64_t first) {
    cubica_signals part = cubica_slice(&walk->stretch, first - walk->first, 0);
    part.samples = MIN(TILE, x->samples - first);
    tile samples = walk->blocks[0].samples;
    walk->wide->load(&part, nullptr, nullptr, samples);
    for (int t = 0; t < part.samples; t++)
        for (int channel = 0; channel < x->channels; channel++) {
            double value = ((const double *)tile_from(samples, channel).values)[t];
            if (!isfinite(value))
                cubica_refuse_value(job, x, first + t, channel, value);
        }
}

static void walk_blocks(job *job, const cubica_signals *x, int spare_rows, double work, block_task task,
                        void *context, bool reports) {
    job_mark mark = cubica_mark(job);
    int64_t step =
        round_up((x->data ? BYTES_BETWEEN_POLLS : READ_BYTES) / sample_bytes(x), 2 * TILES_A_TASK * TILE);
    void *buffer = x->data ? nullptr : cubica_allocate(job, MIN(step, x->samples), sample_bytes(x));
    work += LOAD_WORK * x->channels;
    int64_t longest = MIN(step, x->samples), task_samples = (int64_t)TILES_A_TASK * TILE;
    int threads = cubica_threads_for(job, ceil_div(longest, task_samples), work * (double)longest);

    sample_block *blocks = NEW(job, sample_block, threads);
    block_walk walk = {cubica_kernels(DOUBLE), .blocks = blocks, task, context, NEW(job, int64_t, threads)};
    for (int thread = 0; thread < threads; thread++) {
        blocks[thread].samples = cubica_new_tile(job, walk.wide, x->channels, MIN(TILE, longest));
        blocks[thread].spare = cubica_new_tile(job, walk.wide, spare_rows, MIN(TILE, longest));
        blocks[thread].thread = thread;
        walk.first_bad[thread] = INT64_MAX;
    }
    for (; walk.first < x->samples; walk.first += step) {
        int64_t count = MIN(step, x->samples - walk.first), first_bad = INT64_MAX;
        walk.stretch = fetch(job, x, walk.first, count, buffer);
        cubica_parallel(job, ceil_div(count, task_samples), work * (double)count, walk_tiles, &walk);
        for (int thread = 0; thread < threads; thread++)
            first_bad = MIN(first_bad, walk.first_bad[thread]);
        if (first_bad < INT64_MAX)
            fail_if_not_finite(job, &walk, x, first_bad);
        if (reports)
            cubica_poll_at(job, walk.first + count, x->samples);
    }
    cubica_release(job, mark);
}

void cubica_for_each_block(job *job, const cubica_signals *x, int spare_rows, double work, block_task task,
                           void *context) {
    walk_blocks(job, x, spare_rows, work, task, context, true);
}

void cubica_for_each_block_quietly(job *job, const cubica_signals *x, int spare_rows, double work,
                                   block_task task, void *context) {
    walk_blocks(job, x, spare_rows, work, task, context, false);
}

bool cubica_finite_rows(const kernels *wide, tile samples, int rows, int count) {
    for (int r = 0; r < rows; r++) {
        const double *values = tile_from(samples, r).values;
        double sum = 0;
        wide->row_sums(tile_from(samples, r), 1, count, &sum);
        /* A sum can also overflow, so a bad one only says where to look. */
        for (int t = 0; !isfinite(sum) && t < count; t++)
            if (!isfinite(values[t]))
                return false;
    }
    return true;
}

typedef struct {
    const kernels *wide;
    int channels;
    const cubica_buffer *out;
    bool checked;
} copying;

static bool copy_block(void *context, const sample_block *block) {
    const copying *copy = context;
    cubica_buffer out = buffer_from(copy->out, block->first);
    copy->wide->store(block->samples, copy->channels, block->count, &out);
    return !copy->checked || cubica_finite_rows(copy->wide, block->samples, copy->channels, block->count);
}

static void copy_samples(job *job, const cubica_signals *x, const cubica_buffer *out, bool checked) {
    copying copy = {cubica_kernels(DOUBLE), x->channels, out, checked};
    cubica_for_each_block(job, x, 0, LOAD_WORK * x->channels, copy_block, &copy);
}

tile cubica_load_rows(job *job, const cubica_signals *x, const kernels *kernels, int64_t extra) {
    tile rows = cubica_new_tile(job, kernels, x->channels, x->samples + extra);
    cubica_buffer out = {rows.values, kernels->size == sizeof(float) ? CUBICA_F32 : CUBICA_F64,
                         (ptrdiff_t)kernels->size, rows.stride};
    copy_samples(job, x, &out, true);
    return rows;
}

static void checked_copy(job *job, const cubica_signals *x, const cubica_buffer *out) {
    cubica_check_view(job, x);
    cubica_check_buffer(job, out);
    copy_samples(job, x, out, false);
}

cubica_status cubica_copy(const cubica_signals *x, const cubica_buffer *out, cubica_error *error) {
    static const cubica_options alone = {.threads = 1};
    RETURN_JOB(&alone, error, checked_copy, x, out);
}
