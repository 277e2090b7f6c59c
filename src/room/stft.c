#include "room/stft.h"

#include "engine/blocks.h"
#include "linalg/fourier.h"

#include <math.h>
#include <string.h>

int cubica_fourier_length(int64_t samples) {
    int length = SHORTEST_FRAME;
    while (length < samples)
        length *= 2;
    return length;
}

stft cubica_hann_stft(job *job, int length, int hop) {
    int window = MIN(length, HOPS_A_WINDOW * hop);
    double *analysis = NEW(job, double, window), *synthesis = NEW(job, double, length);
    double *overlap = NEW(job, double, hop);
    for (int t = 0; t < window; t++) {
        analysis[t] = square(sin(M_PI * t / window));
        overlap[t % hop] += square(analysis[t]);
    }
    for (int t = 0; t < window; t++)
        synthesis[t] = analysis[t] / overlap[t % hop];
    fourier_tables tables = cubica_fourier_tables(job, length);
    return (stft){cubica_kernels(DOUBLE), tables, window, hop, length / 2 + 1, analysis, synthesis, window};
}

stft cubica_block_stft(job *job, int length, int hop) {
    double *ones = NEW(job, double, length);
    for (int t = 0; t < length; t++)
        ones[t] = 1;
    fourier_tables tables = cubica_fourier_tables(job, length);
    return (stft){cubica_kernels(DOUBLE), tables, hop, hop, length / 2 + 1, ones, ones, length};
}

planes cubica_new_planes(job *job, const kernels *kernels, int count, int frames, int bins) {
    int64_t rows = frames | 1; /* so that planes, like rows, lie an odd number of cache lines apart */
    tile all = cubica_new_tile(job, kernels, count * rows, bins);
    return (planes){all, all.stride * rows};
}

stft_scratch *cubica_stft_scratch(job *job, const stft *stft, int channels, int threads) {
    stft_scratch *all = NEW(job, stft_scratch, threads);
    for (int thread = 0; thread < threads; thread++)
        all[thread] =
            (stft_scratch){cubica_new_tile(job, stft->wide, FRAME_BATCH, stft->tables.length),
                           cubica_new_planes(job, stft->wide, 2 * channels, FRAME_BATCH, stft->bins),
                           cubica_allocate(job, fourier_scratch_bytes(stft->tables.length), 1)};
    return all;
}

tile cubica_load_stretch(job *job, const cubica_signals *stretch, double fraction) {
    job->progress.fraction = fraction;
    cubica_poll(job);
    /* The loader would report each stretch as if it were the whole. */
    const cubica_options *options = job->options;
    static const cubica_options silent;
    job->options = &silent;
    tile rows = cubica_load_rows(job, stretch, cubica_kernels(DOUBLE), 0);
    job->options = options;
    return rows;
}

void cubica_analyse(const stft *stft, stft_input input, const int64_t *starts, int frames,
                    const stft_scratch *scratch, int channel) {
    for (int frame = 0; frame < frames; frame++) {
        double *out = doubles(scratch->samples, frame);
        int64_t start = starts[frame], first = MIN(MAX(0, -start), stft->window);
        int64_t stop = MAX(first, MIN(stft->window, input.length - start));
        memset(out, 0, first * sizeof *out);
        for (int64_t t = first; t < stop; t++)
            out[t] = (input.samples[start + t] - input.mean) * input.gain * stft->analysis[t];
        memset(out + stop, 0, (stft->tables.length - stop) * sizeof *out);
    }
    stft->wide->fourier(&stft->tables, scratch->samples, frames, plane(scratch->spectra, 2 * channel),
                        plane(scratch->spectra, 2 * channel + 1), scratch->fourier);
}

void cubica_synthesise(const stft *stft, const stft_scratch *scratch, int channel, int frames, double *out) {
    stft->wide->inverse_fourier(&stft->tables, plane(scratch->spectra, 2 * channel),
                                plane(scratch->spectra, 2 * channel + 1), frames, scratch->samples,
                                scratch->fourier);
    for (int frame = 0; frame < frames; frame++, out += stft->hop) {
        const double *samples = doubles(scratch->samples, frame);
        for (int t = 0; t < stft->reach; t++)
            out[t] += samples[t] * stft->synthesis[t];
    }
}
