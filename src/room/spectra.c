#include "room/spectra.h"

#include "engine/blocks.h"

#include <math.h>
#include <string.h>

enum { VALUES_A_STRETCH = 1 << 19, JACOBI_SWEEPS = 5 };

/* Frames first to first + count - 1, which overlap or touch, and so lie in one stretch of samples. */
typedef struct {
    const spectra *all;
    const microphones *heard;
    const stft *stft;
    const stft_scratch *scratch;
    const int64_t *starts;
    int first, count;
    tile samples;
    int64_t sample_count;
} frame_run;

static void analyse_batch(void *context, int64_t batch, int thread) {
    const frame_run *run = context;
    const spectra *all = run->all;
    const stft_scratch *scratch = &run->scratch[thread];
    int first = run->first + (int)batch * FRAME_BATCH,
        frames = MIN(FRAME_BATCH, run->first + run->count - first);
    int64_t starts[FRAME_BATCH];
    for (int frame = 0; frame < frames; frame++)
        starts[frame] = run->starts[first + frame] - run->starts[run->first];
    for (int c = 0; c < all->channels; c++) {
        int channel = run->heard->channel_of[c];
        stft_input input = {doubles(run->samples, channel), run->sample_count, run->heard->mean[channel],
                            1 / (run->heard->deviation[c] * sqrt(run->stft->window))};
        cubica_analyse(run->stft, input, starts, frames, scratch, 0);
        for (const strip *band = all->strips; band < all->strips + all->strip_count; band++)
            for (int part = 0; part < 2; part++)
                for (int frame = 0; frame < frames; frame++)
                    all->narrow->from_double(doubles(plane(scratch->spectra, part), frame) + band->first,
                                             floats(plane(band->x, 2 * c + part), first + frame), band->bins);
    }
}

static int batches_a_stretch(const job *job, framing framing, int channels) {
    int batches = MAX(job->threads, VALUES_A_STRETCH / (FRAME_BATCH * framing.hop * channels));
    return MIN(batches, (int)ceil_div(framing.frames, FRAME_BATCH));
}

int64_t cubica_analysis_bytes(const job *job, framing framing, int channels) {
    int64_t batches = batches_a_stretch(job, framing, channels), length = framing.length;
    int64_t stretch = (batches * FRAME_BATCH * 2 + HOPS_A_WINDOW) * framing.hop * channels;
    int64_t scratch =
        (2 * FRAME_BATCH + 1) * length + (int64_t)(fourier_scratch_bytes(framing.length) / sizeof(double));
    return (stretch + 5 * length + scratch * MIN(job->threads, batches)) * (int64_t)sizeof(double);
}

static void analyse_recording(job *job, const cubica_signals *x, const microphones *heard, framing framing,
                              const spectra *all) {
    job_mark start = cubica_mark(job);
    stft stft = cubica_hann_stft(job, framing.length, framing.hop);
    int batches = batches_a_stretch(job, framing, x->channels);
    double work = frame_work(&stft) * all->channels;
    int threads = cubica_threads_for(job, batches, work * batches * FRAME_BATCH);
    frame_run run = {all, heard, &stft, cubica_stft_scratch(job, &stft, 1, threads), framing.starts};
    for (; run.first < framing.frames; run.first += run.count) {
        const int64_t *starts = framing.starts + run.first;
        int most = MIN(batches * FRAME_BATCH, framing.frames - run.first);
        for (run.count = 1; run.count < most && starts[run.count] <= starts[run.count - 1] + stft.window;)
            run.count++;
        job_mark mark = cubica_mark(job);
        cubica_signals stretch = cubica_slice(x, starts[0], starts[run.count - 1] + stft.window - starts[0]);
        run.samples = cubica_load_stretch(job, &stretch, (double)run.first / framing.frames);
        run.sample_count = stretch.samples;
        cubica_parallel(job, ceil_div(run.count, FRAME_BATCH), work * run.count, analyse_batch, &run);
        cubica_release(job, mark);
    }
    cubica_release(job, start);
}

void cubica_normalise_filters(tile matrix, int channels, float squares[][STRIP]) {
    for (int i = 0; i < channels; i++) {
        tile filter = matrix_row(matrix, channels, i);
        float sum[STRIP] = {}, gain[STRIP];
        for (int r = 0; r < 2 * channels; r++)
            for (int bin = 0; bin < STRIP; bin++)
                sum[bin] += floats(filter, r)[bin] * floats(filter, r)[bin];
        for (int bin = 0; bin < STRIP; bin++)
            gain[bin] = 1 / sqrtf(sum[bin]);
        for (int r = 0; r < 2 * channels; r++)
            for (int bin = 0; bin < STRIP; bin++)
                floats(filter, r)[bin] *= gain[bin];
        memcpy(squares[i], sum, sizeof sum);
    }
}

static float *diagonal(tile matrix, int channels, int i) {
    return floats(matrix, (int64_t)2 * (i * channels + i));
}

static void set_identity(tile matrix, int channels) {
    for (int i = 0; i < channels; i++)
        for (int bin = 0; bin < STRIP; bin++)
            diagonal(matrix, channels, i)[bin] = 1;
}

/* Jacobi's method by way of the unmixing's own sweep. Row i is given the covariance plus a multiple of the
 * identity that falls with i: only the eigenvectors diagonalise all of those, and strong ones come first. */
static void find_principal_axes(const room_kernels *room, strip *band, int n, tile covariances) {
    const int rows = 2 * n * n;
    for (int i = 0; i < n; i++)
        for (int bin = 0; bin < STRIP; bin++)
            band->power[bin] += diagonal(covariances, n, i)[bin] / (float)n;
    for (int k = n - 1; k >= 0; k--) {
        tile shifted = tile_from(covariances, (int64_t)k * rows);
        memmove(shifted.values, covariances.values, rows * covariances.stride);
        for (int i = 0; i < n; i++)
            for (int bin = 0; bin < STRIP; bin++)
                diagonal(shifted, n, i)[bin] += band->power[bin] * (float)(n - 1 - k);
    }
    for (int sweep = 0; sweep < MIN(n - 1, JACOBI_SWEEPS); sweep++)
        room->sweep(covariances, n, band->whitening, n, band->bins);
    room->sweep(tile_from(covariances, (int64_t)(n - 1) * rows), 1, band->whitening, n, band->bins);
}

typedef struct {
    const spectra *all;
    tile *covariances; /* one a thread */
} whitening;

static void whiten_strip(void *context, int64_t index, int thread) {
    const whitening *work = context;
    const spectra *all = work->all;
    const room_kernels *room = all->narrow->room;
    strip *band = &all->strips[index];
    int n = all->channels;
    set_identity(band->whitening, n);
    set_identity(band->unmixing, n);
    room->covariances(band->x, n, (planes){all->ones}, 1, all->frames, band->bins, work->covariances[thread]);
    find_principal_axes(room, band, n, work->covariances[thread]);
    room->mix(band->whitening, n, n, band->x, band->x, all->frames, band->bins);
}

static void share_out(const spectra *all, double knee) {
    double mean = 0, total = 0;
    for (int bin = 0; bin < all->bins; bin++)
        mean += all->strips[bin / STRIP].power[bin % STRIP] / all->bins;
    for (int bin = 0; bin < all->bins; bin++) {
        double power = all->strips[bin / STRIP].power[bin % STRIP];
        total += all->strips[bin / STRIP].share[bin % STRIP] = (float)(power / (power + knee * mean));
    }
    for (int bin = 0; bin < all->bins; bin++)
        all->strips[bin / STRIP].share[bin % STRIP] /= (float)total;
}

static tile row_of_ones(job *job) {
    float *ones = NEW(job, float, STRIP);
    for (int bin = 0; bin < STRIP; bin++)
        ones[bin] = 1;
    return (tile){ones, 0};
}

spectra cubica_whitened_spectra(job *job, const cubica_signals *x, const microphones *heard, framing framing,
                                int sources, double knee) {
    const int n = heard->live, bins = framing.length / 2 + 1, count = (int)ceil_div(bins, STRIP);
    spectra all = {cubica_kernels(SINGLE), n, sources, framing.frames, bins, count, NEW(job, strip, count),
                   row_of_ones(job)};
    planes values = cubica_new_planes(job, all.narrow, count * 2 * n, all.frames, STRIP);
    for (int i = 0; i < count; i++)
        all.strips[i] = (strip){i * STRIP, MIN(STRIP, bins - i * STRIP), planes_from(values, i * 2 * n),
                                cubica_new_tile(job, all.narrow, (int64_t)2 * n * n, STRIP),
                                cubica_new_tile(job, all.narrow, (int64_t)2 * n * n, STRIP)};
    analyse_recording(job, x, heard, framing, &all);

    job_mark mark = cubica_mark(job);
    double work = 8.0 * n * n * bins * all.frames;
    int threads = cubica_threads_for(job, count, work);
    whitening task = {&all, NEW(job, tile, threads)};
    for (int thread = 0; thread < threads; thread++)
        task.covariances[thread] = cubica_new_tile(job, all.narrow, (int64_t)2 * n * n * n, STRIP);
    cubica_parallel(job, count, work, whiten_strip, &task);
    cubica_release(job, mark);

    share_out(&all, knee);
    return all;
}
