/* Runs a pass: cuts the samples into chunks, shares them among threads, and joins their sums in order. */
#include "engine/passes.h"
#include "engine/tiles.h"

#include <math.h>
#include <string.h>

enum { CHUNKS_WANTED = 64, WAVE_BYTES = 4 << 20 };

/* In multiply-adds. A chunk must outweigh the clearing and joining of its sums; a wave of chunks should
 * take some tens of milliseconds at most, as progress is reported only between waves. */
static const double WORK_FOR_A_SUM = 1000, LEAST_CHUNK_WORK = 4e5, MOST_CHUNK_WORK = 1e8, WAVE_WORK = 4e9;

static const pass_type *const PASS_TYPES[PASS_KINDS] = {
    [PASS_MOMENTS] = &cubica_moments_pass, [PASS_SURVEY] = &cubica_survey_pass,
    [PASS_COPY] = &cubica_copy_pass,       [PASS_FIRST_BAD] = &cubica_first_bad_pass,
    [PASS_PAIRS] = &cubica_pairs_pass,     [PASS_TENSOR] = &cubica_tensor_pass,
    [PASS_SCORE] = &cubica_score_pass,     [PASS_PROJECTION] = &cubica_projection_pass,
    [PASS_LAGGED] = &cubica_lagged_pass,   [PASS_HISTOGRAM] = &cubica_histogram_pass,
    [PASS_RADII] = &cubica_radii_pass,     [PASS_MARKS] = &cubica_marks_pass,
};

typedef struct {
    int group;
    cubica_span positions;
    int64_t group_stop;
} chunk;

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
    worker->workspace.horizon = chunk->positions.stop;
    for (block.position = chunk->positions.start; block.position < chunk->positions.stop;
         block.position += run->block_length) {
        block.count = (int)MIN(run->block_length, chunk->positions.stop - block.position);
        block.beyond = (int)MIN(run->shape.overlap, chunk->group_stop - block.position - block.count);
        for (int done = 0; done < block.count + block.beyond; done += TILE)
            cubica_make_tile(&run->source, &worker->workspace, block.position + done,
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

static chunk *cut_into_chunks(job *job, const cubica_span *groups, int group_count, int64_t length,
                              int64_t *count) {
    *count = 0;
    for (int group = 0; group < group_count; group++)
        *count += ceil_div(groups[group].stop - groups[group].start, length);
    chunk *chunks = cubica_allocate(job, *count, sizeof *chunks), *next = chunks;
    for (int group = 0; group < group_count; group++)
        for (int64_t start = groups[group].start; start < groups[group].stop; start += length)
            *next++ = (chunk){group, {start, MIN(start + length, groups[group].stop)}, groups[group].stop};
    return chunks;
}

static void join_wave(const runner *run, int64_t count, matrix sums) {
    for (int64_t i = 0; i < count; i++) {
        matrix into = matrix_rows(sums, run->wave[i].group, 1), from = into;
        from.values = run->wave_sums + i * run->sums_stride;
        if (run->type->merge)
            run->type->merge(into.values, from.values, run->source.rows);
        else
            cubica_add_scaled(into, 1, from);
    }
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
    carving sizing = {0};
    hire_workers(run, &sizing, threads, wave_size);
    hire_workers(run, &(carving){cubica_scratch(job, sizing.used), 0}, threads, wave_size);
    for (int64_t done = 0; done < count; done += wave_size) {
        int64_t size = MIN(wave_size, count - done);
        run->wave = chunks + done;
        cubica_parallel(job, size, chunk_work * (double)size, run_chunk, run);
        cubica_check_tiles(job, &run->source);
        if (run->cancelled)
            cubica_fail(job, CUBICA_CANCELLED, "cancelled by the score callback");
        join_wave(run, size, sums);
        if (done + size < count) {
            job->progress.fraction = (double)(done + size) / (double)count;
            cubica_poll(job);
        }
    }
    job->progress.fraction = -1;
}

matrix cubica_run_pass(job *job, const dataset *data, const pass *pass) {
    const cubica_span whole = {0, dataset_samples(data)};
    const cubica_span *groups = pass->groups ? pass->groups : &whole;
    int rows = pass->unmixing.values ? pass->unmixing.rows : dataset_rows(data);
    runner run = {PASS_TYPES[pass->kind], PASS_TYPES[pass->kind]->shape(pass, rows)};
    if (run.shape.sums > INT32_MAX)
        cubica_fail(job, CUBICA_NO_MEMORY, "out of memory: the sums of one pass would take %.0f GB",
                    8e-9 * (double)run.shape.sums);
    matrix sums = cubica_zeros(job, pass->groups ? pass->group_count : 1, (int)run.shape.sums);

    job_mark mark = cubica_mark(job);
    cubica_open_tiles(job, &run.source, data, pass->domain, pass->unmixing);
    const kernels *kernels = run.source.kernels;
    void *narrow = cubica_allocate(job, entries(pass->parameters), kernels->size);
    kernels->from_double(pass->parameters.values, narrow, entries(pass->parameters));
    run.block = (pass_block){
        pass, kernels, &data->selected, job->options, narrow, .rows = rows, .cancelled = &run.cancelled};
    run.block_length = run.shape.overlap ? (int)round_up(MAX(run.shape.overlap, 2 * TILE), TILE) : TILE;
    run.sums_stride = round_up((int64_t)run.shape.sums, 8);

    int64_t samples = 0, count = 0;
    for (int group = 0; group < sums.rows; group++)
        samples += groups[group].stop - groups[group].start;
    const chunk *chunks = cut_into_chunks(job, groups, sums.rows, chunk_length(&run, samples), &count);
    double work = (run.shape.work + cubica_tile_work(&run.source)) * (double)samples;
    if (count > 0)
        run_chunks(job, &run, chunks, count, work / (double)count, sums);
    cubica_release(job, mark);
    return sums;
}
