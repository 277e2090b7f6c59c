/* Runs a pass: cuts the samples into chunks, shares them among threads, and joins their sums in order. */
#include "engine/run.h"

#include "engine/cluster.h"
#include "engine/tiles.h"

#include <math.h>
#include <string.h>

enum { CHUNKS_WANTED = 64, WAVE_BYTES = 4 << 20 };

/* In multiply-adds. A chunk must outweigh the clearing and joining of its sums; a wave of chunks should
 * take some tens of milliseconds at most, as progress is reported only between waves. */
constexpr double WORK_FOR_A_SUM = 1000;
constexpr double LEAST_CHUNK_WORK = 4e5;
constexpr double MOST_CHUNK_WORK = 1e8;
constexpr double WAVE_WORK = 4e9;

static const pass_type *const PASS_TYPES[PASS_KINDS] = {
    [PASS_MOMENTS] = &cubica_moments_pass, [PASS_SURVEY] = &cubica_survey_pass,
    [PASS_COPY] = &cubica_copy_pass,       [PASS_FIRST_BAD] = &cubica_first_bad_pass,
    [PASS_PAIRS] = &cubica_pairs_pass,     [PASS_TENSOR] = &cubica_tensor_pass,
    [PASS_SCORE] = &cubica_score_pass,     [PASS_PROJECTION] = &cubica_projection_pass,
    [PASS_LAGGED] = &cubica_lagged_pass,   [PASS_HISTOGRAM] = &cubica_histogram_pass,
    [PASS_RADII] = &cubica_radii_pass,     [PASS_MARKS] = &cubica_marks_pass,
    [PASS_QUIET] = &cubica_quiet_pass,
};

/* A stretch that one thread sums. */
typedef stretch chunk;

typedef struct {
    tile_workspace workspace;
    tile y, spare;
} worker;

typedef struct {
    const pass_type *type;
    pass_shape shape;
    tile_source source;
    pass_block block; /* what all blocks have in common */
    int block_length;
    worker *workers;
    const chunk *wave;
    double *wave_sums;
    size_t sums_stride;
    bool cancelled;
} runner;

static void run_chunk(void *context, int64_t index, int thread) {
    runner *run = context;
    worker *worker = &run->workers[thread];
    const chunk *chunk = &run->wave[index];
    double *sums = memset(run->wave_sums + index * run->sums_stride, 0, run->shape.sums * sizeof(double));
    pass_block block = run->block;
    block.y = worker->y;
    block.spare = worker->spare;
    const int64_t to_held = chunk->held_at - chunk->positions.start;
    worker->workspace.horizon = chunk->positions.stop + to_held;
    for (block.position = chunk->positions.start; block.position < chunk->positions.stop;
         block.position += run->block_length) {
        block.count = (int)MIN(run->block_length, chunk->positions.stop - block.position);
        block.beyond = (int)MIN(run->shape.overlap, chunk->group_stop - block.position - block.count);
        for (int done = 0; done < block.count + block.beyond; done += TILE)
            cubica_make_tile(&run->source, &worker->workspace, block.position + to_held + done,
                             MIN(TILE, block.count + block.beyond - done),
                             tile_after(block.kernels, block.y, done));
        if (block.pass->domain == COSINE)
            block.count = TILE;
        run->type->run(&block, sums);
    }
}

static void hire_workers(runner *run, carving *carving, int threads, int64_t wave_size) {
    const kernels *kernels = run->source.kernels;
    int length = run->block_length + (run->shape.overlap ? run->shape.overlap + 2 * ROW_PADDING : 0);
    for (int thread = 0; thread < threads; thread++) {
        worker *worker = &run->workers[thread];
        worker->workspace = cubica_carve_workspace(&run->source, carving);
        worker->y = cubica_carve_tile(carving, kernels, run->source.rows, length);
        worker->spare = cubica_carve_tile(carving, kernels, run->shape.spare_rows, length);
    }
    run->wave_sums = cubica_carve(carving, wave_size * run->sums_stride * sizeof(double));
}

/* Depends neither on the threads nor on where the tiles come from. */
static int64_t chunk_length(const runner *run, int64_t samples) {
    double work = run->shape.work + (double)run->source.rows * (run->source.rows + 16);
    double length = MIN((double)samples / CHUNKS_WANTED, MOST_CHUNK_WORK / work);
    length = MAX(length, MAX(LEAST_CHUNK_WORK, WORK_FOR_A_SUM * (double)run->shape.sums) / work);
    return round_up((int64_t)ceil(length), run->block_length);
}

static chunk *cut_into_chunks(job *job, const stretch *stretches, int64_t stretch_count, int64_t length,
                              int64_t *count) {
    *count = 0;
    for (int64_t i = 0; i < stretch_count; i++)
        *count += ceil_div(stretches[i].positions.stop - stretches[i].positions.start, length);
    chunk *chunks = cubica_allocate(job, *count, sizeof *chunks), *next = chunks;
    for (int64_t i = 0; i < stretch_count; i++)
        for (stretch rest = stretches[i]; rest.positions.start < rest.positions.stop; next++) {
            *next = rest;
            next->positions.stop = MIN(rest.positions.start + length, rest.positions.stop);
            rest.positions.start += length;
            rest.held_at += length;
        }
    return chunks;
}

pass_shape cubica_pass_shape(const dataset *data, const pass *pass) {
    return PASS_TYPES[pass->kind]->shape(pass, rows_seen(data, pass));
}

void cubica_join_sums(const dataset *data, const pass *pass, matrix earlier, const double *later) {
    if (PASS_TYPES[pass->kind]->merge)
        PASS_TYPES[pass->kind]->merge(earlier.values, later, rows_seen(data, pass));
    else
        cubica_add_scaled(earlier, 1, (matrix){(double *)later, 1, earlier.columns});
}

static void run_chunks(job *job, runner *run, const chunk *chunks, int64_t count, double chunk_work,
                       matrix sums) {
    if (run->shape.serial)
        chunk_work = 0;
    int threads = cubica_threads_for(job, count, chunk_work * (double)count);
    int64_t each = MIN(WAVE_BYTES / (int64_t)(run->sums_stride * sizeof(double)) / threads,
                       (int64_t)(WAVE_WORK / MAX(chunk_work, MOST_CHUNK_WORK / CHUNKS_WANTED)));
    int64_t wave_size = MIN(count, MAX(each, 1) * threads);
    run->workers = NEW(job, worker, threads);
    carving sizing = {};
    hire_workers(run, &sizing, threads, wave_size);
    hire_workers(run, &(carving){cubica_scratch(job, sizing.used), 0}, threads, wave_size);
    for (int64_t done = 0; done < count; done += wave_size) {
        int64_t size = MIN(wave_size, count - done);
        run->wave = chunks + done;
        cubica_parallel(job, size, chunk_work * (double)size, run_chunk, run);
        cubica_check_tiles(job, &run->source);
        if (run->cancelled)
            cubica_fail(job, CUBICA_CANCELLED, "cancelled by the score callback");
        for (int64_t i = 0; i < size; i++)
            cubica_join_sums(run->source.data, run->block.pass, matrix_rows(sums, run->wave[i].row, 1),
                             run->wave_sums + i * run->sums_stride);
        if (done + size < count)
            cubica_poll_at(job, done + size, count);
    }
    job->progress.fraction = -1;
}

void cubica_run_stretches(job *job, const dataset *held, const selection *whole, const pass *pass,
                          const stretch *stretches, int64_t count, matrix sums) {
    runner run = {PASS_TYPES[pass->kind], cubica_pass_shape(held, pass)};
    cubica_open_tiles(job, &run.source, held, pass->domain, pass->unmixing);
    const kernels *kernels = run.source.kernels;
    void *narrow = cubica_allocate(job, entries(pass->parameters), kernels->size);
    kernels->from_double(pass->parameters.values, narrow, entries(pass->parameters));
    run.block = (pass_block){
        pass, kernels, whole, job->options, narrow, .rows = run.source.rows, .cancelled = &run.cancelled};
    run.block_length = block_length(run.shape);
    run.sums_stride = round_up((int64_t)run.shape.sums, 8);

    int64_t samples = 0, chunk_count = 0;
    for (int64_t i = 0; i < count; i++)
        samples += stretches[i].positions.stop - stretches[i].positions.start;
    const chunk *chunks = cut_into_chunks(job, stretches, count, chunk_length(&run, samples), &chunk_count);
    double work = (run.shape.work + cubica_tile_work(&run.source)) * (double)samples;
    if (chunk_count > 0)
        run_chunks(job, &run, chunks, chunk_count, work / (double)chunk_count, sums);
}

static void run_here(job *job, const dataset *data, const pass *pass, matrix sums) {
    stretch *groups = NEW(job, stretch, sums.rows);
    for (int group = 0; group < sums.rows; group++) {
        cubica_span span = group_span(data, pass, group);
        groups[group] = (stretch){group, span, span.stop, span.start};
    }
    cubica_run_stretches(job, data, &data->selected, pass, groups, sums.rows, sums);
}

matrix cubica_run_pass(job *job, const dataset *data, const pass *pass) {
    size_t size = cubica_pass_shape(data, pass).sums;
    if (size > INT32_MAX)
        cubica_fail(job, CUBICA_NO_MEMORY, "out of memory: the sums of one pass would take %.0f GB",
                    8e-9 * (double)size);
    matrix sums = cubica_zeros(job, count_groups(pass), (int)size);
    job_mark mark = cubica_mark(job);
    (data->x->cluster && !data->resident[TIME] ? cubica_run_on_cluster : run_here)(job, data, pass, sums);
    cubica_release(job, mark);
    return sums;
}
