/* A recording's short-time spectra, whitened bin by bin and held in memory. */
#ifndef CUBICA_ROOM_SPECTRA_H
#define CUBICA_ROOM_SPECTRA_H

#include "room/microphones.h"
#include "room/stft.h"

/* Bins in a strip, the unit of parallel work. Its rows are seven cache lines, so that a column of frames
 * spreads over all cache sets. */
enum { STRIP = 112 };

typedef struct {
    int length, hop; /* the model's frame_length and hop */
    int frames;
    const int64_t *starts;
} framing;

typedef struct {
    int first, bins;
    planes x;           /* whitened */
    tile whitening;     /* from live microphones of unit variance */
    tile unmixing;      /* from whitened channels; each row has unit length */
    float power[STRIP]; /* the microphones' mean power */
    float share[STRIP]; /* how much each bin counts in sums over all of them; 0 in the padding */
} strip;

typedef struct {
    const kernels *narrow;
    int channels, sources; /* the unmixing's rows past `sources` span the background */
    int frames, bins;
    int strip_count;
    strip *strips;
    tile ones; /* any number of rows */
} spectra;

/* Frames that lie within the spans and cover them. Fails if there are too few. */
framing cubica_choose_frames(job *job, const cubica_signals *x, span_list used);

/* The most that cubica_whitened_spectra holds for a while, besides its result. */
int64_t cubica_analysis_bytes(const job *job, framing framing, int channels);

/* The unmixing starts at the principal components, strongest first. Bins that hold next to nothing, such as
 * those above the voices, must not outvote the rest: shares are in proportion to power up to `knee` times the
 * mean power, and equal above. */
spectra cubica_whitened_spectra(job *job, const cubica_signals *x, const microphones *heard, framing framing,
                                int sources, double knee);

/* Brings each row of a square matrix to unit length, and notes its squared length before. */
void cubica_normalise_filters(tile matrix, int channels, float squares[][STRIP]);

static inline tile matrix_row(tile matrix, int channels, int row) {
    return tile_from(matrix, (int64_t)2 * channels * row);
}

#endif
