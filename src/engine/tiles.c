#include "engine/tiles.h"

#include "engine/blocks.h"
#include "linalg/fourier.h"

#include <string.h>

enum { READ_BYTES = 512 << 10, TILES_A_TASK = 4, TASKS_BETWEEN_POLLS = 64 };

/* What a fit holds besides its packed tiles, and all that a second, cosine copy may take. */
static const double WORKING_BYTES = 24 << 20, MOST_COSINE_BYTES = 12 << 20;

/* A packed tile is cut into strips of this many samples of every row, so that a product reads it in order. */
static int strip_length(int rows) {
    return rows <= 12 ? TILE : 64;
}

static tile packed_strip(const kernels *kernels, const void *packed, int rows, int64_t position) {
    int strip = strip_length(rows);
    int64_t offset = position % strip;
    return (tile){(char *)packed + ((position - offset) * rows + offset) * (int64_t)kernels->size,
                  strip * (ptrdiff_t)kernels->size};
}

void *cubica_carve(carving *carving, size_t bytes) {
    void *part = carving->region ? carving->region + carving->used : NULL;
    carving->used += round_up((int64_t)bytes, 64);
    return part;
}

tile cubica_carve_tile(carving *carving, const kernels *kernels, int64_t rows, int64_t count) {
    ptrdiff_t stride = row_stride(kernels, count);
    return (tile){cubica_carve(carving, rows * stride), stride};
}

void cubica_copy_rows(const kernels *kernels, tile from, tile to, int rows, int count, int length) {
    for (int r = 0; r < rows; r++) {
        char *row = tile_from(to, r).values;
        if (from.values != to.values)
            memcpy(row, tile_from(from, r).values, count * kernels->size);
        memset(row + count * kernels->size, 0, (length - count) * kernels->size);
    }
}

void cubica_open_tiles(job *job, tile_source *source, const dataset *data, domain domain, matrix unmixing) {
    const cubica_signals *x = data->x;
    *source = (tile_source){data,
                            cubica_kernels(data->precision),
                            cubica_kernels(DOUBLE),
                            domain,
                            unmixing.values ? unmixing.rows : dataset_rows(data),
                            .reading = PTHREAD_MUTEX_INITIALIZER};
    source->packed = data->resident[domain] ? data->resident[domain] : data->resident[TIME];
    source->transforms = domain == COSINE && !data->resident[COSINE];
    if (source->transforms)
        source->tables = cubica_fourier_tables(job, TILE);
    if (source->packed && unmixing.values) {
        void *narrow = cubica_allocate(job, entries(unmixing), source->kernels->size);
        source->kernels->from_double(unmixing.values, narrow, entries(unmixing));
        source->matrix = narrow;
    } else if (!source->packed) {
        bool both = unmixing.values && data->whitening.values;
        source->matrix = both              ? cubica_times(job, unmixing, data->whitening).values
                         : unmixing.values ? unmixing.values
                                           : data->whitening.values;
        if (!x->data)
            source->read_ahead = MAX(1, READ_BYTES / ((int64_t)cubica_type_size(x->type) * x->channels));
    }
}

tile_workspace cubica_carve_workspace(const tile_source *source, carving *carving) {
    const cubica_signals *x = source->data->x;
    tile_workspace workspace = {0};
    if (source->packed) {
        workspace.unpacked = cubica_carve_tile(carving, source->kernels, dataset_rows(source->data), TILE);
    } else {
        workspace.loaded = cubica_carve_tile(carving, source->wide, x->channels, TILE + ROW_PADDING);
        workspace.wide_product = cubica_carve_tile(carving, source->wide, source->rows, TILE);
        workspace.read_buffer =
            cubica_carve(carving, source->read_ahead * cubica_type_size(x->type) * x->channels);
    }
    if (source->transforms)
        workspace.fourier_scratch = cubica_carve(carving, fourier_scratch_bytes(TILE));
    return workspace;
}

double cubica_tile_work(const tile_source *source) {
    double columns = source->packed ? dataset_rows(source->data) : 2 * source->data->x->channels;
    return columns * ((source->matrix ? source->rows : 0) + (source->packed ? 4 : 16)) +
           (source->transforms ? 64 * MAX(source->rows, ROW_PADDING) : 0);
}

static void read_samples(tile_source *source, tile_workspace *workspace, cubica_span wanted) {
    const cubica_signals *x = source->data->x;
    cubica_error error = {CUBICA_IO_FAILED, "the read callback failed"};
    pthread_mutex_lock(&source->reading);
    if (source->failure.status == CUBICA_OK) {
        error.status = x->read(x->context, x->origin + wanted.start, wanted.stop - wanted.start,
                               workspace->read_buffer, &error);
        if (error.status != CUBICA_OK)
            source->failure = error;
    }
    pthread_mutex_unlock(&source->reading);
    workspace->buffered = wanted;
}

/* A view of as many of the `count` samples from `position` on as lie in one piece and in memory. */
static cubica_signals next_stretch(tile_source *source, tile_workspace *workspace, int64_t position,
                                   int count) {
    const selection *selected = &source->data->selected;
    const piece *piece = cubica_piece_at(selected, position);
    int64_t step = selected->step, piece_stop = piece->position + piece->count;
    int64_t sample = piece->start + (position - piece->position) * step;
    cubica_signals stretch = *source->data->x;
    if (!stretch.data) {
        if (sample < workspace->buffered.start || sample >= workspace->buffered.stop) {
            int64_t useful = MIN(piece_stop, MAX(workspace->horizon, position + count)) - position;
            int64_t taken = MIN(useful, ceil_div(source->read_ahead, step));
            read_samples(source, workspace, (cubica_span){sample, sample + (taken - 1) * step + 1});
        }
        stretch = cubica_interleaved(workspace->read_buffer, stretch.type,
                                     workspace->buffered.stop - workspace->buffered.start, stretch.channels);
        sample -= workspace->buffered.start;
    }
    int64_t available = MIN(piece_stop - position, ceil_div(stretch.samples - sample, step));
    stretch = cubica_slice(&stretch, sample, MIN(count, available));
    stretch.sample_stride *= step;
    return stretch;
}

/* Centring and whitening cancel digits, so they are done in double whatever the tile's precision. */
static void make_from_samples(tile_source *source, tile_workspace *workspace, int64_t position, int count,
                              tile out) {
    const dataset *data = source->data;
    tile made = workspace->loaded;
    for (int done = 0; done < count;) {
        cubica_signals stretch = next_stretch(source, workspace, position + done, count - done);
        source->wide->load(&stretch, data->scale, data->shift, tile_after(source->wide, made, done));
        if (done > 0 && done + stretch.samples == count)
            cubica_copy_rows(source->wide, made, made, data->x->channels, count, padded(count));
        done += (int)stretch.samples;
    }
    if (source->matrix) {
        made = data->precision == DOUBLE ? out : workspace->wide_product;
        source->wide->product(source->matrix, source->rows, data->x->channels, workspace->loaded, made,
                              count);
    }
    for (int r = 0; made.values != out.values && r < source->rows; r++)
        source->kernels->from_double(tile_from(made, r).values, tile_from(out, r).values, padded(count));
}

static void make_from_packed(const tile_source *source, const tile_workspace *workspace, int64_t position,
                             int count, tile out) {
    const kernels *kernels = source->kernels;
    int columns = dataset_rows(source->data), strip = strip_length(columns);
    bool in_place = source->matrix && position % ROW_PADDING == 0;
    tile target = in_place || !source->matrix ? out : workspace->unpacked;
    for (int done = 0, length = 0; done < count; done += length) {
        length = MIN(count - done, strip - (int)((position + done) % strip));
        tile from = packed_strip(kernels, source->packed, columns, position + done);
        if (in_place)
            kernels->product(source->matrix, source->rows, columns, from, tile_after(kernels, out, done),
                             length);
        else
            cubica_copy_rows(kernels, from, tile_after(kernels, target, done), columns, length, length);
    }
    if (count < padded(count))
        cubica_copy_rows(kernels, target, target, in_place ? source->rows : columns, count, padded(count));
    if (target.values != out.values)
        kernels->product(source->matrix, source->rows, columns, target, out, count);
}

void cubica_make_tile(tile_source *source, tile_workspace *workspace, int64_t position, int count, tile out) {
    if (!source->packed)
        make_from_samples(source, workspace, position, count, out);
    else
        make_from_packed(source, workspace, position,
                         source->domain == TIME || source->transforms ? count : TILE, out);
    if (source->transforms) {
        if (count < TILE)
            cubica_copy_rows(source->kernels, out, out, source->rows, count, TILE);
        source->kernels->cosine(&source->tables, out, source->rows, workspace->fourier_scratch);
    }
}

void cubica_check_tiles(job *job, const tile_source *source) {
    if (source->failure.status != CUBICA_OK)
        cubica_fail(job, source->failure.status, "%s", source->failure.message);
}

typedef struct {
    tile_source source;
    tile_workspace *workspaces; /* one a thread */
    tile *made;                 /* one a thread */
    void *packed;               /* where tiles go, unless they go to `rows` */
    tile rows;
    int64_t first_task;
} packing;

static void pack_tiles(void *context, int64_t index, int thread) {
    packing *packing = context;
    const kernels *kernels = packing->source.kernels;
    int rows = packing->source.rows, strip = strip_length(rows);
    int64_t start = (packing->first_task + index) * TILES_A_TASK * TILE;
    int64_t stop = MIN(start + (int64_t)TILES_A_TASK * TILE, dataset_samples(packing->source.data));
    packing->workspaces[thread].horizon = stop;
    for (int64_t position = start; position < stop; position += TILE) {
        int count = (int)MIN(TILE, stop - position),
            length = packing->source.domain == TIME ? padded(count) : TILE;
        tile made = packing->packed ? packing->made[thread] : tile_after(kernels, packing->rows, position);
        cubica_make_tile(&packing->source, &packing->workspaces[thread], position, count, made);
        for (int done = 0; packing->packed && done < length; done += strip)
            cubica_copy_rows(kernels, tile_after(kernels, made, done),
                             packed_strip(kernels, packing->packed, rows, position + done), rows,
                             MIN(strip, length - done), MIN(strip, length - done));
    }
}

static void hire_packers(packing *packing, carving *carving, int threads) {
    for (int thread = 0; thread < threads; thread++) {
        packing->workspaces[thread] = cubica_carve_workspace(&packing->source, carving);
        packing->made[thread] =
            cubica_carve_tile(carving, packing->source.kernels, packing->source.rows, TILE);
    }
}

static void pack(job *job, const dataset *data, domain domain, void *packed, tile rows) {
    job_mark mark = cubica_mark(job);
    packing packing = {.packed = packed, .rows = rows};
    cubica_open_tiles(job, &packing.source, data, domain, (matrix){0});
    int64_t tasks = ceil_div(dataset_samples(data), (int64_t)TILES_A_TASK * TILE);
    double task_work = cubica_tile_work(&packing.source) * TILES_A_TASK * TILE;
    int threads = cubica_threads_for(job, tasks, task_work * (double)tasks);
    packing.workspaces = NEW(job, tile_workspace, threads);
    packing.made = NEW(job, tile, threads);
    carving sizing = {0};
    hire_packers(&packing, &sizing, threads);
    hire_packers(&packing, &(carving){cubica_scratch(job, sizing.used), 0}, threads);
    for (int64_t count = 0; packing.first_task < tasks; packing.first_task += count) {
        count = MIN(tasks - packing.first_task, (int64_t)TASKS_BETWEEN_POLLS * threads);
        cubica_parallel(job, count, task_work * (double)count, pack_tiles, &packing);
        cubica_check_tiles(job, &packing.source);
        job->progress.fraction = (double)(packing.first_task + count) / (double)tasks;
        cubica_poll(job);
    }
    cubica_release(job, mark);
}

static double packed_bytes(const dataset *data) {
    return (double)round_up(dataset_samples(data), TILE) * dataset_rows(data) *
           (data->precision == SINGLE ? 4 : 8);
}

/* Asking the system takes longer than a small fit, so small data are taken to fit. */
static bool fits(job *job, double bytes) {
    if (bytes < WORKING_BYTES && job->options->memory <= 0)
        return true;
    double budget = (double)cubica_memory_budget(job);
    return bytes <= MAX(budget - WORKING_BYTES, budget / 4);
}

void cubica_keep_resident(job *job, dataset *data, domain domain) {
    double bytes = packed_bytes(data);
    if (data->resident[domain] || (domain == COSINE && bytes > MOST_COSINE_BYTES) || !fits(job, bytes))
        return;
    void *packed = cubica_allocate(job, (size_t)bytes, 1);
    pack(job, data, domain, packed, (tile){0});
    data->resident[domain] = packed;
}

tile cubica_resident_rows(job *job, const dataset *data) {
    if (!fits(job, packed_bytes(data)))
        cubica_fail(job, CUBICA_NO_MEMORY,
                    "the pairwise schedule cannot stream, and its %.0f MB of samples do not fit in memory; "
                    "use the default schedule",
                    packed_bytes(data) / 1e6);
    tile rows =
        cubica_new_tile(job, cubica_kernels(data->precision), dataset_rows(data), dataset_samples(data));
    pack(job, data, TIME, NULL, rows);
    return rows;
}
