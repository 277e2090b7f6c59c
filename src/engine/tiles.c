#include "engine/tiles.h"

#include "engine/blocks.h"
#include "linalg/fourier.h"

#include <string.h>

/* A read must leave room in the second-level cache for the tiles that are made of it. */
enum { READ_BYTES = 256 << 10, FEWEST_READ = TILE };

/* Samples are loaded and whitened this many at a time, so that their doubles stay in the cache. */
static int wide_length(int channels) {
    return channels <= 12 ? TILE : TILE / 4;
}

void *cubica_carve(carving *carving, size_t bytes) {
    void *part = carving->region ? carving->region + carving->used : nullptr;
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
            source->read_ahead = MAX(FEWEST_READ, READ_BYTES / sample_bytes(x));
    }
}

tile_workspace cubica_carve_workspace(const tile_source *source, carving *carving) {
    const cubica_signals *x = source->data->x;
    tile_workspace workspace = {};
    if (source->packed) {
        workspace.unpacked = cubica_carve_tile(carving, source->kernels, dataset_rows(source->data), TILE);
    } else {
        workspace.loaded =
            cubica_carve_tile(carving, source->wide, x->channels, wide_length(x->channels) + ROW_PADDING);
        workspace.wide_product =
            cubica_carve_tile(carving, source->wide, source->rows, wide_length(x->channels));
        workspace.read_buffer = cubica_carve(carving, source->read_ahead * sample_bytes(x));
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
            int64_t taken = MIN(useful, MAX(source->read_ahead / step, 1));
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
        /* A later stretch's padding would not fit in `out`. */
        if (stretch.samples == count && !source->matrix && data->precision == DOUBLE)
            made = out;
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
    const int length = wide_length(source->data->x->channels);
    for (int done = 0; !source->packed && done < count; done += length)
        make_from_samples(source, workspace, position + done, MIN(length, count - done),
                          tile_after(source->kernels, out, done));
    if (source->packed)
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
