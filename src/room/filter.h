/* Runs signals of any length through a matrix of filters, a stretch at a time. */
#ifndef CUBICA_ROOM_FILTER_H
#define CUBICA_ROOM_FILTER_H

#include "room/stft.h"

/* out = matrix (x - input_mean) + output_mean, frequency by frequency. Either mean may be null. */
typedef struct {
    stft stft;
    int outputs;
    tile matrix; /* outputs x channels for each bin, in blocks: see filter_entry */
    const double *input_mean, *output_mean;
} filter_bank;

/* Where entry (output, input)'s real part lies in the matrix; its imaginary part is in the next row. The
 * kernels take at most MAX_MICROPHONES columns, so the matrix is cut into blocks of that many. */
static inline int64_t filter_entry(int outputs, int inputs, int output, int input) {
    int first = input / MAX_MICROPHONES * MAX_MICROPHONES, width = MIN(MAX_MICROPHONES, inputs - first);
    return 2 * ((int64_t)first * outputs + (int64_t)output * width + input - first);
}

void cubica_apply_filters(job *job, const filter_bank *bank, const cubica_signals *x,
                          const cubica_buffer *out);

#endif
