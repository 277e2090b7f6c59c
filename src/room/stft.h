/* The short-time Fourier transform, in double precision and in batches of frames. */
#ifndef CUBICA_ROOM_STFT_H
#define CUBICA_ROOM_STFT_H

#include "base/job.h"
#include "kernels/room.h"

enum {
    FRAME_BATCH = 8, /* frames that go through the FFT together: the lanes of the widest vector */
    HOPS_A_WINDOW = 4,
    SHORTEST_FRAME = 32,
    LONGEST_FRAME = 1 << 20
};

/* A frame is `window` samples times `analysis`, followed by zeros up to the FFT's length. */
typedef struct {
    const kernels *wide;
    fourier_tables tables;
    int window, hop, bins;
    const double *analysis;
    const double *synthesis; /* for the FFT's whole length */
    int reach;               /* `synthesis` is zero from here on */
} stft;

/* One thread's room for a batch. */
typedef struct {
    tile samples;
    planes spectra;
    void *fourier;
} stft_scratch;

/* The least FFT length that holds this many samples. */
int cubica_fourier_length(int64_t samples);

/* A Hann window of HOPS_A_WINDOW hops, or of `length` if that is less, and the synthesis window that makes
 * overlapping frames add up to the samples exactly. `hop` is at most length / 2. */
stft cubica_hann_stft(job *job, int length, int hop);
/* Plain blocks, whose whole inverse transforms add up to a convolution. */
stft cubica_block_stft(job *job, int length, int hop);

planes cubica_new_planes(job *job, const kernels *kernels, int count, int frames, int bins);
stft_scratch *cubica_stft_scratch(job *job, const stft *stft, int channels, int threads);

/* One stretch of a longer piece of work as checked doubles. Reports `fraction` as that work's progress. */
tile cubica_load_stretch(job *job, const cubica_signals *stretch, double fraction);

/* Fills a channel of scratch->spectra from the frames of (samples - mean) gain that begin at `starts`.
 * Samples outside 0 to `length` - 1 count as equal to the mean. */
typedef struct {
    const double *samples;
    int64_t length;
    double mean, gain;
} stft_input;

void cubica_analyse(const stft *stft, stft_input input, const int64_t *starts, int frames,
                    const stft_scratch *scratch, int channel);

/* Adds a channel of scratch->spectra to `out`, as frames a hop apart. */
void cubica_synthesise(const stft *stft, const stft_scratch *scratch, int channel, int frames, double *out);

/* Roughly, in multiply-adds. */
static inline double frame_work(const stft *stft) {
    return 100.0 * stft->tables.length;
}

static inline planes planes_from(planes all, int first) {
    return (planes){plane(all, first), all.stride};
}

static inline double *doubles(tile rows, int64_t index) {
    return tile_from(rows, index).values;
}

static inline float *floats(tile rows, int64_t index) {
    return tile_from(rows, index).values;
}

#endif
